"""Running the bundled workflow in the working directory."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from snakemake.cli import main as run_snakemake

from biasvar.config.loading import read_config_file
from biasvar.errors import InputError
from biasvar.private_api.snakemake import has_profile
from biasvar.project import PROFILES, SNAKEFILE


def run_workflow(arguments: Sequence[str]) -> None:
    """Run Snakemake with `arguments` in this process. It ends by raising SystemExit."""
    _check_config_files(arguments)
    # Snakemake would prefer a profiles/default in the working directory, which can contain code.
    fixed = ["--workflow-profile", str(PROFILES / "default"), "--snakefile", str(SNAKEFILE)]
    run_snakemake([*fixed, *resolve_profiles(arguments)])


def resolve_profiles(arguments: Sequence[str]) -> list[str]:
    """Point `--profile slurm` at the bundled profile, unless the user has one of that name."""
    resolved: list[str] = []
    for argument in arguments:
        if argument.startswith("--profile="):
            resolved += ["--profile", _resolve_profile(argument.removeprefix("--profile="))]
        elif resolved[-1:] == ["--profile"]:
            resolved.append(_resolve_profile(argument))
        else:
            resolved.append(argument)
    return resolved


def _resolve_profile(profile: str) -> str:
    if has_profile(profile):
        return profile
    name = profile.removeprefix("profiles/")
    for directory in (Path("profiles", name), PROFILES / name):
        if directory.is_dir():
            return str(directory)
    return profile


def _check_config_files(arguments: Sequence[str]) -> None:
    """Validate each --configfile before Snakemake loads it.

    Snakemake's loader evaluates templates, and reports a malformed file with a traceback.
    """
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--configfile", "--configfiles", nargs="*", default=[])
    for file in parser.parse_known_args(arguments)[0].configfile:
        if "__use_yte__" in read_config_file(file):
            raise InputError(f"{file} sets __use_yte__, but no config is evaluated. Remove it.")
        try:
            Path(file).read_text("utf-8")
        except UnicodeDecodeError:
            raise InputError(f"{file} is not plain UTF-8 text. Save it as UTF-8.") from None
