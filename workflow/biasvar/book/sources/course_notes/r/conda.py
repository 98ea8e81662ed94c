"""Installation of a conda environment with R, through rattler instead of a conda executable."""

import asyncio
import re
import shlex
import shutil
from pathlib import Path

from biasvar.errors import InputError

LAUNCHERS = ("bin/R", "lib/R/bin/R")


def install_packages(
    prefix: Path, channels: list[str], dependencies: list[str], downloads: Path
) -> None:
    import rattler
    from rattler import exceptions

    async def solve_and_link() -> None:
        client = rattler.Client.default_client()
        records = await rattler.solve(
            channels,
            dependencies,
            gateway=rattler.Gateway(cache_dir=downloads / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(
            records, prefix, cache_dir=downloads / "packages", client=client, show_progress=False
        )

    try:
        asyncio.run(solve_and_link())
    except (exceptions.SolverError, exceptions.InvalidMatchSpecError) as error:
        raise InputError(
            f"The packages of the R environment cannot be resolved ({format_error(error)}). "
            "Correct its spec, or set r_environment to an environment of your own."
        ) from error
    except (exceptions.GatewayError, exceptions.InstallerError, exceptions.IoError) as error:
        raise InputError(
            f"R could not be installed from {', '.join(channels)} ({format_error(error)}). "
            "The first run needs the network and about 2 GB in the cache: check both and run "
            "again, or set r_environment to an environment of your own."
        ) from error
    quote_launchers(prefix)


def remove_partial_downloads(downloads: Path) -> None:
    """Remove the hidden extraction directories that a killed installation leaves behind."""
    for directory in downloads.glob("packages/.*/"):
        shutil.rmtree(directory)


def format_error(error: Exception) -> str:
    return " ".join(str(error).split())


def quote_launchers(prefix: Path) -> None:
    """Quote the paths that R's shell launchers assign, so that `prefix` may contain spaces."""
    assignment = re.compile(rf"^(R_\w+_DIR)=({re.escape(str(prefix))}.*)$", re.MULTILINE)
    for name in LAUNCHERS:
        launcher = prefix / name
        script = launcher.read_text(encoding="utf-8")
        quoted = assignment.sub(lambda match: f"{match[1]}={shlex.quote(match[2])}", script)
        # $SED is expanded unquoted too, so name it by PATH, which starts with this environment.
        quoted = quoted.replace(f"SED={prefix}/bin/sed", "SED=sed")
        launcher.write_text(quoted, encoding="utf-8")
