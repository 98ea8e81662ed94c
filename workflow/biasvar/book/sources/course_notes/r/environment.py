"""Location, provisioning and validation of the R environment.

Throughout, `spec` is the conda environment file, and `user_prefix` is the config's `r_environment`.
"""

import hashlib
import json
import os
import platform
import re
import shutil
from pathlib import Path

from biasvar.book.sources.course_notes.r import conda
from biasvar.book.sources.course_notes.r.interpreter import RError, evaluate_r, get_python_path
from biasvar.errors import InputError
from biasvar.files import read_json, write_json

READY_MARKER = "biasvar-ready.json"
# Conda package names are lowercase, but R's are case-sensitive.
R_PACKAGE_NAMES = {"mass": "MASS"}


def get_cache_directory() -> Path:
    import platformdirs

    directory = os.environ.get("BIASVAR_CACHE") or platformdirs.user_cache_dir("biasvar")
    return Path(directory).expanduser().resolve()


def read_spec(spec: Path) -> tuple[list[str], list[str]]:
    """Return the channels, in order of priority, and the sorted dependencies."""
    import yaml

    try:
        content = yaml.safe_load(spec.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise InputError(f"{spec} cannot be read: {conda.format_error(error)}") from error
    for key in ("channels", "dependencies"):
        names = content.get(key) if isinstance(content, dict) else None
        if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
            raise InputError(f"{spec} needs '{key}', as a list of names.")
    return content["channels"], sorted(content["dependencies"])


def resolve_prefix(spec: Path, user_prefix: str | None = None) -> Path:
    """Return the environment's path. It does not depend on comments or dependency order."""
    if user_prefix:
        return Path(user_prefix).expanduser().absolute()
    # Machines of different platforms may share one home directory.
    identity = json.dumps([read_spec(spec), platform.system(), platform.machine()])
    return get_cache_directory() / f"r-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"


def provision_environment(spec: Path, user_prefix: str | None = None) -> Path:
    """Return the prefix of a working R environment: `user_prefix`, or one built from `spec`."""
    from biasvar.locking import acquire_lock

    prefix = resolve_prefix(spec, user_prefix)
    if user_prefix:
        check_user_environment(spec, prefix)
    elif not is_ready(prefix):
        try:
            prefix.parent.mkdir(parents=True, exist_ok=True)
            with acquire_lock(prefix.parent / "r.lock", prefix.parent, blocking=True):
                if not is_ready(prefix):
                    build_environment(spec, prefix)
        except (OSError, RError) as error:
            raise InputError(
                f"R could not be set up in {prefix} ({error}). "
                "Set BIASVAR_CACHE to a writable directory with no colon or double quote in its "
                "path, and run again."
            ) from error
    return prefix


def is_ready(prefix: Path) -> bool:
    """Return whether `prefix` is complete and has not moved; its files contain its path."""
    try:
        return read_json(prefix / READY_MARKER) == str(prefix) and get_python_path(prefix).exists()
    except OSError, ValueError:  # the marker is missing or corrupt
        return False


def build_environment(spec: Path, prefix: Path) -> None:
    """Install from scratch. The marker is written last, so an interrupted build restarts."""
    (prefix / READY_MARKER).unlink(missing_ok=True)
    if prefix.exists():
        shutil.rmtree(prefix)
    downloads = get_cache_directory() / "downloads"
    conda.remove_partial_downloads(downloads)
    conda.install_packages(prefix, *read_spec(spec), downloads=downloads)
    query_versions(spec, prefix)
    write_json(prefix / READY_MARKER, str(prefix))


def check_user_environment(spec: Path, prefix: Path) -> None:
    try:
        query_versions(spec, prefix)
    except (OSError, RError) as error:
        raise InputError(
            f"r_environment: {prefix} cannot be used ({error}). It needs bin/python with rpy2, and "
            f"R with {', '.join(list_r_packages(spec))}. Omit the key to have one built."
        ) from error


def list_r_packages(spec: Path) -> list[str]:
    _, dependencies = read_spec(spec)
    names = [match[1] for name in dependencies if (match := re.match(r"r-([\w.]+)", name))]
    return [R_PACKAGE_NAMES.get(name, name) for name in names if name != "base"]


def make_versions_code(spec: Path) -> str:
    """Return R code that evaluates to the named list of versions."""
    names = ", ".join(map(json.dumps, list_r_packages(spec)))
    return f"""c(
      list(R = format(getRversion()), rpy2 = rpy2_version),
      sapply(c({names}), function(name) format(packageVersion(name)), simplify = FALSE)
    )"""


def query_versions(spec: Path, prefix: Path) -> dict[str, str]:
    """Return the versions of R, rpy2 and the R packages of `spec`; raise if one is missing."""
    return {
        name: version for name, (version,) in evaluate_r(prefix, make_versions_code(spec)).items()
    }


def write_environment_record(spec: Path, record_file: Path, user_prefix: str | None = None) -> None:
    """Provision the environment, and write its prefix to `record_file`."""
    write_json(
        record_file,
        {"prefix": str(provision_environment(spec, user_prefix)), "own": bool(user_prefix)},
    )


def get_ready_prefix(spec: Path, record_file: Path, user_prefix: str | None = None) -> Path:
    """Return the provisioned prefix. Never provisions: a compute node may have no network.

    The path comes from the config and not from `record_file`, because a record in an untrusted
    results directory could name any executable.
    """
    prefix = resolve_prefix(spec, user_prefix)
    if not (get_python_path(prefix).exists() if user_prefix else is_ready(prefix)):
        raise InputError(
            f"The R environment in {prefix} is gone or incomplete. "
            f"Delete {record_file} and run again to set it up anew."
        )
    return prefix
