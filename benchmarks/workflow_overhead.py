"""Time the workflow against minimal Snakemake workflows, and `biasvar table` on several tables.

    ./run exec python -m benchmarks.workflow_overhead

A full rebuild is compared with 20 jobs that only import scikit-learn and pandas, and a no-op run
with a Snakefile of one rule. All run on two cores, alternately, with R already installed.
"""

import argparse
import os
import re
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import pandas as pd
from sklearn.datasets import make_friedman1

from benchmarks.public_tables import is_classification, load_table
from benchmarks.support import REPOSITORY_ROOT, print_header, print_row, time_command

SNAKEFILE = REPOSITORY_ROOT / "Snakefile"
IMPORTS_SNAKEFILE = f"""
rule all:
    input: expand("results/{{job}}", job=range(20))
rule load:
    output: "results/{{job}}"
    shell: "'{sys.executable}' -c 'import sklearn, pandas' && touch {{output}}"
"""
ONE_RULE_SNAKEFILE = """
rule only:
    output: "done"
    shell: "touch {output}"
"""
TARGET_RATIOS = {"full rebuild": 3, "no-op run": 1.5}
NO_OP_RUN_COUNT = 5


def time_snakemake(snakefile, directory, *targets):
    command = [sys.executable, "-Pm", "snakemake", *targets, "--cores=2", "--scheduler=greedy"]
    return time_command([*command, "-s", snakefile], directory)


def time_rebuild(snakefile, directory):
    for name in ("results", ".snakemake"):
        shutil.rmtree(directory / name, ignore_errors=True)
    return time_snakemake(snakefile, directory)


def time_workflows(root, rebuild_count):
    """Return pairs of biasvar's seconds and the reference workflow's, for each kind of run."""
    project, imports, one_rule = root / "project", root / "imports", root / "one-rule"
    snakefile_texts = {project: "", imports: IMPORTS_SNAKEFILE, one_rule: ONE_RULE_SNAKEFILE}
    for directory, text in snakefile_texts.items():
        directory.mkdir()
        (directory / "Snakefile").write_text(text)
    time_snakemake(SNAKEFILE, project, "r_environment")
    time_snakemake("Snakefile", one_rule)
    return {
        "full rebuild": [
            (time_rebuild(SNAKEFILE, project), time_rebuild("Snakefile", imports))
            for _ in range(rebuild_count)
        ],
        "no-op run": [
            (time_snakemake(SNAKEFILE, project), time_snakemake("Snakefile", one_rule))
            for _ in range(NO_OP_RUN_COUNT)
        ],
    }


def read_job_costs(log_directory):
    """Return each job's CPU seconds and name, the most expensive first."""
    costs = []
    for path in log_directory.rglob("*.log"):
        seconds = float(re.search(r"([\d.]+) s of CPU", path.read_text())[1])
        costs.append((seconds, path.relative_to(log_directory).with_suffix("")))
    return sorted(costs, reverse=True)


def make_friedman_table(row_count, feature_count):
    X, y = make_friedman1(row_count, feature_count, noise=1, random_state=0)
    return pd.DataFrame(X).add_prefix("x").assign(y=y)


def load_public_table(name):
    X, y = load_table(name)
    if is_classification(name):
        y = [f"class {label}" for label in y]
    return X.iloc[:, :25].assign(y=y)[:1000]


def iter_tables():
    """Yield a title, a table, and its target time as a ratio to the 20-job workflow's, if any."""
    yield "Friedman #1", make_friedman_table(100, 5), ""
    yield "loans' interest rates", load_public_table("loan-rate"), "0.7"
    yield "diamonds' five cuts", load_public_table("diamond-cut"), "1.0"
    yield "Friedman #1", make_friedman_table(10_000, 20), ""
    yield "Friedman #1", make_friedman_table(100_000, 20), "4.5"


def time_table_command(table):
    with tempfile.TemporaryDirectory() as directory:
        table.to_csv(Path(directory, "t.csv"), index=False)
        arguments = ["table", "t.csv", "--target=y", "--cores=2"]
        return time_command([sys.executable, "-m", "biasvar", *arguments], directory)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rebuilds", type=int, default=3, help="the number to take the median of")
    rebuild_count = parser.parse_args().rebuilds
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    with tempfile.TemporaryDirectory() as root:
        timings = time_workflows(Path(root), rebuild_count)
        costs = read_job_costs(Path(root, "project/results/logs"))

    print_header("run", "biasvar", "reference", "ratio", "target")
    for name, pairs in timings.items():
        seconds, reference = map(median, zip(*pairs, strict=True))
        ratio, target = seconds / reference, TARGET_RATIOS[name]
        print_row(name, f"{seconds:.1f} s", f"{reference:.1f} s", f"{ratio:.2f}", str(target))

    total_seconds = sum(seconds for seconds, _ in costs)
    print(f"\n{len(costs)} jobs used {total_seconds:.0f} s of CPU. The most expensive:")
    for seconds, job_name in costs[:12]:
        print(f"{seconds:6.1f} s  {job_name}")

    reference = median(seconds for _, seconds in timings["full rebuild"])
    print_header("table", "size", "seconds", "over the reference", "target")
    for title, table, target in iter_tables():
        seconds, shape = time_table_command(table), f"{len(table):,} x {table.shape[1] - 1}"
        print_row(title, shape, f"{seconds:.0f}", f"{seconds / reference:.1f}", target)


if __name__ == "__main__":
    main()
