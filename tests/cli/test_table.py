"""`biasvar table` from end to end."""

import subprocess
import sys
from pathlib import Path

import pandas as pd
from bs4 import BeautifulSoup

TARGET = '<b>price ($) {x} "=1+1" $价格'
GOAL = ("--goal", "F1-macro=0.99")


def run_table(*arguments):
    command = [sys.executable, "-m", "biasvar", "table", *arguments, "--replicates", "3"]
    return subprocess.run(command, capture_output=True, text=True)


def test_special_characters_survive_and_the_user_config_is_kept(homes):
    homes["price"] = pd.qcut(homes["price"], 3, labels=["=1+1", "<i>no", "$a^$"])
    names = {"price": TARGET, "size": "1e3", "town": "{no}"}
    homes.rename(columns=names).assign(id=range(80)).to_csv("my {homes}.csv", index=False, sep=";")
    Path("config").mkdir()
    Path("config/config.yaml").write_text("mine: 1\n")

    first = run_table("my {homes}.csv", "--target", TARGET.upper(), *GOAL)
    assert first.returncode == 0, first.stderr
    assert "The goal, f1 macro 0.990," in " ".join(first.stdout.split())
    assert Path("config/config.yaml").read_text() == "mine: 1\n"
    assert not Path("results").exists()
    assert f"Classification of {TARGET!r}" in first.stdout
    assert "Left out column 'id'" in first.stdout
    assert "Report: biasvar-my-homes/results/report.html" in first.stdout
    assert first.stdout.endswith('bv.load("biasvar-my-homes/results/studies/my-homes").best\n')
    assert all(line.startswith("[") for line in first.stderr.splitlines())
    report = Path("biasvar-my-homes/results/report.html")
    assert TARGET in BeautifulSoup(report.read_text("utf-8"), "html.parser").get_text()
    terms = pd.read_csv("biasvar-my-homes/results/studies/my-homes/decomposition.csv")
    assert set(terms["model"]) == {"linear", "knn", "tree", "forest", "boosting"}
    assert terms["n_train"].nunique() > 1

    modification_time = report.stat().st_mtime_ns
    second = run_table("my {homes}.csv", "--target", TARGET.upper(), *GOAL)
    assert (second.stdout, second.stderr) == (first.stdout, "")
    assert report.stat().st_mtime_ns == modification_time


def test_failed_job_is_reported_with_its_cause(homes):
    Path("broken.py").write_text(
        "from sklearn.linear_model import Ridge\n"
        "class Broken(Ridge):\n"
        "    def fit(self, X, y): raise ValueError('cannot fit')\n"
    )
    Path("config").mkdir()
    Path("config/config.yaml").write_text(
        "sources: []\nstudies: {s: {data: {generator: sine, n_train: 9},"
        " models: {m: {estimator: broken.Broken}}}}"
    )
    code = "from biasvar.cli.progress import run_with_progress; run_with_progress([])"
    process = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    error_lines = process.stderr.partition("BiasvarError: ")[2].splitlines()
    assert error_lines[0].startswith("Failed: Fitting m")
    assert "ValueError: cannot fit" in error_lines[1]
    assert Path(error_lines[2].partition("Log: ")[2]).is_file()
