"""The page's table of segments accounts for every row, and reveals no small segment."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge

import biasvar as bv
from biasvar.cli.formatting import describe_results
from biasvar.report.segment_table import build_segment_table
from biasvar.study.privacy.redaction import redact_study
from tests.report.decoding import decode_page, find_markers, parse_page

FORMAT_2_STUDY = Path(__file__).parents[1] / "storage/format_2/default_models"


@pytest.fixture(scope="module")
def dated_study():
    """The "closed" segment has only rows that are too old to be tested."""
    rng = np.random.default_rng(0)
    region = ["closed"] * 60 + ["north", "south"] * 161 + ["zqisle"] * 18
    channel = ["shop", "web"] * 185 + ["zqfax", "zqpost"] * 15
    X = pd.DataFrame({"size": rng.normal(size=400), "region": region, "channel": channel})
    options = {"replicates": 8, "challenger": False, "groups": None, "n_jobs": 1}
    y = X["size"] + rng.normal(size=400)
    by = ["region", "channel"]
    return bv.compare(X, y, models={"ridge": Ridge()}, by=by, time=np.arange(400), **options)


def read_table(page):
    rows = parse_page(page).select(".segments tbody tr")
    return {row.th.text.strip(): [cell.text.strip() for cell in row("td")] for row in rows}


def test_small_segments_are_pooled_and_counted(dated_study, tmp_path):
    page = dated_study.report(tmp_path / "page.html")
    assert find_markers(decode_page(page), ["zq"]) == {}
    table = read_table(page)
    assert {label: int(cells[0]) for label, cells in table.items()} == {
        "region: closed": 60,
        "region: north": 161,
        "region: south": 161,
        "region: (others)": 18,
        "channel: shop": 185,
        "channel: web": 185,
        "channel: (others)": 30,
    }
    assert table["region: closed"][1:] == ["0", "n/a", "n/a", "n/a"]
    assert table["region: (others)"][1:] == ["18", "n/a", "n/a", "n/a"]
    expected = dated_study.by_row.query("point >= 370")["error"].mean() ** 0.5
    assert float(table["channel: (others)"][2].split()[0]) == pytest.approx(expected, rel=0.01)
    sentences = redact_study(dated_study).answer.sections["segments"]
    assert sentences == dated_study.answer.sections["segments"]


def test_show_rows_names_a_small_segment(dated_study):
    study = replace(dated_study, config=dated_study.config | {"show_rows": True})
    rows = {row.label: row for row in build_segment_table(redact_study(study)).rows}
    assert rows["zqisle"].rows == "18"
    assert rows["zqisle"].error != "n/a"


def test_terminal_names_every_segment_with_its_rows(dated_study):
    lines = [line.split() for line in describe_results(dated_study).splitlines()]
    counts = {line[1]: line[2] for line in lines if line[:1] == ["region"]}
    assert counts == {"closed": "60", "north": "161", "south": "161", "zqisle": "18"}


def test_detected_segment_of_an_earlier_release_is_kept(tmp_path):
    study = bv.load(FORMAT_2_STUDY)
    (requested,) = study.assessment.segments
    detected = requested | {"segment": "north", "rows": 21, "asked": False, "variance_ratio": 2.5}
    assessment = replace(study.assessment, segments=[requested, detected])
    replace(study, assessment=assessment).save(tmp_path / "saved")
    loaded = bv.load(tmp_path / "saved")
    assert loaded.answer.segments == [requested, detected]
    assert "north" not in loaded.answer.text
    page = loaded.report(tmp_path / "page.html")
    assert read_table(page)["region: north"][:2] == ["n/a", "21"]
    assert "highest variance" not in page.read_text("utf-8")
