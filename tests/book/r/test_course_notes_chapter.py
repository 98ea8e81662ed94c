import shutil

import pandas as pd

from biasvar.book.sources.course_notes import fits
from biasvar.study.runner import build_experiment
from tests.book.chapter_checks import CHECKS, run_reduced_studies
from tests.book.helpers import build_spec, resolve_source_config


def test_chapter_invariants(r_outputs, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for stage in ("data", "fits"):
        shutil.copytree(r_outputs / stage, f"results/{stage}/course-notes")
    spec = build_spec(resolve_source_config("course-notes", {}), "course-notes.bodyfat", "tree")
    tables = {
        "polynomials": fits.fit_polynomials(pd.read_csv(r_outputs / "data/curve.csv")),
        "neighbours": fits.fit_neighbors(pd.read_csv(r_outputs / "data/mixture.csv")),
        "splits": fits.collect_tree_splits(build_experiment(spec, "tree")),
        "digits": fits.load_digit_images(),
    }
    for name, table in tables.items():
        table.to_csv(f"results/fits/course-notes/{name}.csv", index=False)
    results = run_reduced_studies("course-notes")
    for check in CHECKS:
        check(results)
