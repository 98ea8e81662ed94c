"""Time `biasvar table` on a CSV of 1,000,000 x 20 against 100,000 x 20, and measure its memory.

Each size is run once, in a new directory, with `--cores 2`. Memory is the peak of the sum of the
resident set sizes of the command and all its descendants, so shared pages count once per process.
The CPU time is theirs too, and depends less on the machine's other load than the wall time does.

    python -m benchmarks.large_table [--rows 1000000] [--task regression]
"""

import argparse
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil

from benchmarks.support import print_header, print_row

TASKS = ("regression", "classification")
NUMERIC_FEATURE_COUNT = 17
CATEGORY_COUNTS = (3, 8, 20)
SIZE_RATIO = 10
POLL_SECONDS = 0.1
MAX_TIME_RATIO = 5
MAX_GIGABYTES = 4


@dataclass(frozen=True)
class ResourceUsage:
    wall_seconds: float
    cpu_seconds: float
    peak_gigabytes: float


def make_table(row_count, task):
    """Return Friedman's first function plus category effects; for classification, its terciles."""
    rng = np.random.default_rng(0)
    X = rng.random((row_count, NUMERIC_FEATURE_COUNT))
    y = 10 * np.sin(np.pi * X[:, 0] * X[:, 1]) + 20 * (X[:, 2] - 0.5) ** 2
    y += 10 * X[:, 3] + 5 * X[:, 4] + rng.normal(size=row_count)
    table = pd.DataFrame(X).add_prefix("x")
    for category_count in CATEGORY_COUNTS:
        codes = rng.integers(category_count, size=row_count)
        labels = [f"level {code}" for code in range(category_count)]
        table[f"category{category_count}"] = pd.Categorical.from_codes(codes, labels)
        y += np.sin(codes)
    if task == "classification":
        return table.assign(y=pd.qcut(y, 3, labels=["low", "middle", "high"]))
    return table.assign(y=y)


def measure_command(command, directory):
    """Run `command`, and poll its process tree. Exit with its output if it fails."""
    cpu_seconds_by_process, peak_bytes = {}, 0
    log_file = Path(directory, "output.txt")
    start = time.perf_counter()
    with log_file.open("w") as log:
        root = psutil.Popen(command, cwd=directory, stdout=log, stderr=subprocess.STDOUT)
        while root.poll() is None:
            resident_bytes = 0
            for process in [root, *root.children(recursive=True)]:
                with suppress(psutil.NoSuchProcess):
                    resident_bytes += process.memory_info().rss
                    cpu_seconds_by_process[process] = sum(process.cpu_times()[:2])
            peak_bytes = max(peak_bytes, resident_bytes)
            time.sleep(POLL_SECONDS)
    if root.returncode:
        sys.exit(log_file.read_text())
    wall_seconds = time.perf_counter() - start
    return ResourceUsage(wall_seconds, sum(cpu_seconds_by_process.values()), peak_bytes / 1e9)


def measure_table_command(row_count, task, parent_directory):
    directory = Path(parent_directory, f"{task}-{row_count}")
    directory.mkdir(parents=True)
    make_table(row_count, task).to_csv(directory / "table.csv", index=False)
    arguments = ["table", "table.csv", "--target", "y", "--cores", "2"]
    return measure_command([sys.executable, "-m", "biasvar", *arguments], directory)


def print_task_row(row_count, task, directory):
    small = measure_table_command(row_count // SIZE_RATIO, task, directory)
    large = measure_table_command(row_count, task, directory)
    print_row(
        task,
        f"{small.wall_seconds:.0f} s",
        f"{large.wall_seconds:.0f} s",
        f"{large.wall_seconds / small.wall_seconds:.1f}",
        f"{large.cpu_seconds / small.cpu_seconds:.1f} "
        f"({large.cpu_seconds:.0f} s over {small.cpu_seconds:.0f} s)",
        f"{large.peak_gigabytes:.1f} GB",
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--rows", type=int, default=1_000_000, help="the larger table's row count")
    parser.add_argument("--task", choices=TASKS, help="by default, both")
    parser.add_argument("--out", type=Path, help="a directory in which to keep the results")
    options = parser.parse_args()
    print_header(
        "task",
        f"{options.rows // SIZE_RATIO:,} rows",
        f"{options.rows:,} rows",
        f"wall time ratio (at most {MAX_TIME_RATIO})",
        "CPU time ratio",
        f"peak memory (under {MAX_GIGABYTES} GB)",
    )
    with TemporaryDirectory() as temporary_directory:
        for task in [options.task] if options.task else TASKS:
            print_task_row(options.rows, task, options.out or temporary_directory)


if __name__ == "__main__":
    main()
