"""Studies that biasvar 0.2.0 saved load completely. format_2/write_fixtures.py wrote them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import biasvar as bv
from biasvar.storage.migrations import FORMAT_2_TAGS
from biasvar.storage.records import get_record_type
from tests.storage.format_2.write_fixtures import list_table_studies

FIXTURES = Path(__file__).parent / "format_2"
TABLE_STUDIES = list_table_studies()
STUDIES = [*TABLE_STUDIES, "process", "bootstrap"]


def flatten_json(value, path=""):
    """Return the scalars of a JSON value by path."""
    if not isinstance(value, dict | list):
        return {path: value}
    scalars = {}
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        scalars |= flatten_json(item, f"{path}/{key}")
    return scalars


def read_answer_fields(directory):
    """Return answer.json without its sentences, whose wording may change between releases."""
    answer = json.loads((directory / "answer.json").read_bytes())
    assert answer.pop("text")
    assert answer.pop("sections")
    return flatten_json(answer)


@pytest.mark.parametrize("name", STUDIES)
def test_table_and_answer_match_the_release(name, tmp_path):
    bv.load(FIXTURES / name).save(tmp_path)
    pd.testing.assert_frame_equal(
        pd.read_csv(tmp_path / "decomposition.csv"),
        pd.read_csv(FIXTURES / name / "decomposition.csv"),
    )
    released_fields, fields = read_answer_fields(FIXTURES / name), read_answer_fields(tmp_path)
    assert {path: fields[path] for path in released_fields} == pytest.approx(released_fields)
    assert bv.load(tmp_path).answer == bv.load(FIXTURES / name).answer


@pytest.mark.parametrize("name", TABLE_STUDIES)
def test_answer_names_the_stored_best_estimator(name):
    study = bv.load(FIXTURES / name)
    is_challenger = "Challenger" in repr(study.assessment.best)
    assert study.answer.best.name == ("challenger" if is_challenger else study.answer.model)
    assert study.comparisons["model"][0] == study.answer.best.name


@pytest.mark.parametrize("name", TABLE_STUDIES)
def test_best_estimator_predicts_as_in_the_release(name):
    features, target, _ = TABLE_STUDIES[name]
    table = pd.read_csv(FIXTURES / "table.csv")
    best = bv.load(FIXTURES / name).best.fit(table[features], table[target])
    predictions = pd.Series(best.predict(table[features]), name="prediction")
    expected = pd.read_csv(FIXTURES / name / "predictions.csv")["prediction"]
    pd.testing.assert_series_equal(predictions, expected, rtol=1e-4)


@pytest.mark.parametrize("name", ["default_models", "groups", "time", "process"])
def test_report_shows_the_figures_and_models(name, tmp_path):
    study = bv.load(FIXTURES / name)
    study.report(tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert "<figure" in page
    assert [model for model in study.models if model not in page] == []


def test_fixtures_have_format_2():
    for name in STUDIES:
        with np.load(FIXTURES / name / "details.npz") as arrays:
            assert json.loads(arrays["layout"].tobytes())["format"] == 2


def test_every_format_2_class_has_a_record_type():
    bv.load(FIXTURES / "process")
    assert len({get_record_type(tag) for tag in FORMAT_2_TAGS.values()}) == len(FORMAT_2_TAGS)


def test_a_fresh_process_loads_every_study():
    """A record type is registered on import, so the reader must import every stored type."""
    code = "import sys, biasvar\nfor path in sys.argv[1:]: print(biasvar.load(path).answer.model)"
    directories = [FIXTURES / name for name in STUDIES]
    output = subprocess.check_output([sys.executable, "-c", code, *directories], text=True)
    assert output.split() == [bv.load(directory).answer.model for directory in directories]
