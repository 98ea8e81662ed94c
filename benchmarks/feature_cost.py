"""Time each feature through `compare` and the command line, at 1,000 and 10,000 rows.

    ./run exec python -m benchmarks.feature_cost [PATTERN]

Each run is a fresh process on two cores. The table holds synthetic insurance policies.
"""

import argparse
import os
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from string import ascii_lowercase

import numpy as np
import pandas as pd

from benchmarks.support import print_table, time_command
from biasvar.output_paths import REPORT
from biasvar.project import LOCAL_CONFIG
from biasvar.study.results import StudyResults
from biasvar.sweeps.plan import REFIT_NAME

ROW_COUNTS = (1_000, 10_000)
KEYWORD_BY_FLAG = {"weights": "sample_weight"}  # where `compare` and the command differ
COMPARE_SCRIPT = """
import pandas as pd, biasvar as bv
table = pd.read_csv("t.csv")
str(bv.compare(table.drop(columns="y"), table["y"], n_jobs=2, **{options}).answer)
"""


@dataclass(frozen=True)
class Case:
    """`options` are the command's flags. `target` and `extra_columns` select optional columns."""

    name: str
    options: dict = field(default_factory=dict)
    target: str = "cost"
    extra_columns: tuple = ()


CASES = [
    Case("plain"),
    Case("log loss, AUC", {"loss": "log", "scoring": "roc_auc"}, "claimed"),
    Case("Poisson, exposure", {"exposure": "years"}, "claims", ("years",)),
    Case("gamma", {"loss": "gamma"}),
    Case("log scale", {"loss": "squared-log"}),
    Case("weights", {"weights": "years"}, extra_columns=("years",)),
    Case("groups", {"groups": "household"}, extra_columns=("household",)),
    Case("time order", {"time": "day"}, extra_columns=("day",)),
    Case("segments", {"by": "region"}),
    Case("free text", extra_columns=("note",)),
]


def make_policies(row_count, case):
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(row_count, 12)).round(3)).add_prefix("x")
    regions = rng.integers(6, size=row_count)
    vocabulary = np.array([first + last for first in ascii_lowercase for last in ascii_lowercase])
    words = vocabulary[rng.zipf(1.3, (row_count, 12)) % len(vocabulary)]
    log_risk = 0.4 * X.x0 + 0.3 * np.sin(2 * X.x1) + 0.3 * X.x2 * (X.x3 > 0) + 0.1 * regions
    years = rng.uniform(0.2, 1, row_count).round(2)
    claims = rng.poisson(years * np.exp(log_risk))
    dates = pd.date_range("2020-01-01", periods=1500)
    optional_columns = {
        "cost": rng.gamma(5, 200 * np.exp(log_risk)).round(2),
        "claims": claims,
        "claimed": np.where(claims > 1, "yes", "no"),
        "years": years,
        "household": rng.integers(row_count // 4, size=row_count),
        "day": dates[np.sort(rng.integers(len(dates), size=row_count))],
        "note": [" ".join(row) for row in words],
    }
    return X.assign(
        x11=X.x11.mask(rng.random(row_count) < 0.1),
        region=[f"zone {region}" for region in regions],
        **{name: optional_columns[name] for name in case.extra_columns},
        y=optional_columns[case.target],
    )


def measure_case(case, row_count):
    """Return the seconds of `compare`, the command and its workflow, and the refitted models."""
    kwargs = {KEYWORD_BY_FLAG.get(flag, flag): value for flag, value in case.options.items()}
    flags = [f"--{flag}={value}" for flag, value in case.options.items()]
    command = [sys.executable, "-m", "biasvar", "table", "t.csv", "--target=y", "--cores=2", *flags]
    with tempfile.TemporaryDirectory() as directory:
        make_policies(row_count, case).to_csv(Path(directory, "t.csv"), index=False)
        script = COMPARE_SCRIPT.format(options=kwargs)
        compare_seconds = time_command([sys.executable, "-c", script], directory)
        command_seconds = time_command(command, directory)
        start, end = (Path(directory, name).stat().st_mtime for name in (LOCAL_CONFIG, REPORT))
        models = StudyResults.load(Path(directory, "results/studies/t")).models
    refitted = {name for name, model in models.items() if REFIT_NAME in model.paths}
    return [compare_seconds, command_seconds, end - start], refitted


def make_row(case):
    small_seconds, small_refitted = measure_case(case, ROW_COUNTS[0])
    large_seconds, large_refitted = measure_case(case, ROW_COUNTS[1])
    cells = [
        f"{small:.0f}, {large:.0f}"
        for small, large in zip(small_seconds, large_seconds, strict=True)
    ]
    return [case.name, *cells, ", ".join(sorted(small_refitted | large_refitted))]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("pattern", nargs="?", default="", help="the features to run, as a regex")
    arguments = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    selected = [case for case in CASES if re.search(arguments.pattern, case.name, re.IGNORECASE)]
    header = ["feature", "`compare`", "`biasvar table`", "its workflow", "refitted"]
    print_table("Features", header, map(make_row, selected))


if __name__ == "__main__":
    main()
