"""Backtest every kind of sentence in the answer against refits on unseen rows.

    ./run exec python -m benchmarks.answer CACHE_DIRECTORY [--reference CHECKOUT] [--write]

Each case's study and refits are cached, and the answer is rebuilt from the saved study. So after a
change to the answer's thresholds or wording, `--no-fit` recounts in seconds. After a change to the
fits, use a new directory. Several processes can fill one directory at the same time.
"""

import argparse
import os
import subprocess
import sys
import warnings
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock, Timeout
from threadpoolctl import threadpool_limits

from benchmarks.answer.cache import CaseCache
from benchmarks.answer.cases import list_cases
from benchmarks.answer.counts import evaluate_case
from benchmarks.answer.refits import fit_case
from benchmarks.answer.tables import print_failures, print_tables
from benchmarks.support import REPOSITORY_ROOT


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("cache_directory", type=Path)
    parser.add_argument("--cases", nargs="+", default=["*"], help="patterns, such as '*-200'")
    parser.add_argument("--reference", type=Path, help="a checkout to compare study.best with")
    parser.add_argument("--no-fit", action="store_true", help="skip the cases that are not cached")
    parser.add_argument("--failures", action="store_true", help="list each false claim")
    parser.add_argument("--write", action="store_true", help="update docs/benchmarks.md")
    arguments = parser.parse_args()
    if arguments.reference and not (arguments.reference / "workflow/biasvar").is_dir():
        parser.error(f"--reference {arguments.reference} has no directory workflow/biasvar.")
    return parser, arguments


def fit_unless_locked(case, cache, reference):
    """Fill `cache`, unless another process is filling it."""
    try:
        with FileLock(cache.directory / "lock", timeout=0):
            fit_case(case, cache)
            if reference and case.is_public and not cache.has_entry("reference"):
                subprocess.run(
                    [sys.executable, "-m", "benchmarks.answer.competitors", cache.directory],
                    cwd=REPOSITORY_ROOT,
                    env=os.environ | {"PYTHONPATH": str(reference.resolve() / "workflow")},
                    check=True,
                )
            (cache.directory / "complete").touch()
    except Timeout:
        print(f"{case.name}: skipped, because another process holds its lock.")


def main():
    parser, arguments = parse_arguments()
    caches = {
        case: CaseCache(arguments.cache_directory.resolve() / case.name)
        for case in list_cases()
        if any(fnmatch(case.name, pattern) for pattern in arguments.cases)
    }
    if not caches:
        parser.error(f"No case matches --cases {' '.join(arguments.cases)}.")
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        if not arguments.no_fit:
            for case, cache in caches.items():
                fit_unless_locked(case, cache, arguments.reference)
        outcomes = [
            evaluate_case(case, cache)
            for case, cache in caches.items()
            if (cache.directory / "complete").exists()
        ]
    print_tables(outcomes, arguments.write)
    if arguments.failures:
        print_failures(outcomes)


if __name__ == "__main__":
    main()
