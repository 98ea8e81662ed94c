"""The checks that run before any job."""

import pytest

from biasvar.config.resolution import resolve_config
from biasvar.errors import InputError
from biasvar.orchestration import validation


def write_table(file, row_count):
    file.write_text("area,price\n" + "".join(f"{row % 97},{row}.5\n" for row in range(row_count)))
    return file


def check_study(table, target, **options):
    study = {
        "data": {"table": str(table), "target": target},
        "models": {"linear": {"estimator": "sklearn.linear_model.LinearRegression"}},
        **options,
    }
    validation.check_studies(resolve_config({"sources": [], "studies": {"homes": study}}))


def test_only_the_header_of_a_large_table_is_read(tmp_path, monkeypatch):
    table = write_table(tmp_path / "large.csv", 300_000)
    monkeypatch.setattr(
        validation, "read_tables_for_task", lambda *_: pytest.fail("the table was read")
    )
    check_study(table, "price")
    with pytest.raises(InputError, match="'price'"):
        check_study(table, "prize")


def test_misspelled_segment_column_is_refused(tmp_path):
    table = write_table(tmp_path / "small.csv", 200)
    with pytest.raises(InputError, match=r"studies\.homes\.by: .*'area'"):
        check_study(table, "price", by="aera")


def test_goal_is_checked_against_the_loss_only_without_a_scorer(tmp_path):
    table = tmp_path / "classes.csv"
    table.write_text("area,sold\n" + "".join(f"{row % 97}.5,{row % 2}\n" for row in range(200)))
    options = {"models": {"linear": {"estimator": "sklearn.linear_model.LogisticRegression"}}}
    check_study(table, "sold", goal=5, scoring="positive_likelihood_ratio", **options)
    with pytest.raises(InputError, match=r"studies\.homes\.goal: An error rate is a fraction"):
        check_study(table, "sold", goal=5, **options)


def test_goal_names_a_metric_that_the_study_measures(tmp_path):
    table = write_table(tmp_path / "small.csv", 200)
    check_study(table, "price", goal={"rmse": 5})
    check_study(table, "price", goal={"neg_mean_absolute_error": 5}, scoring=["r2", "mae"])
    with pytest.raises(
        InputError, match=r"homes\.goal: The goal is in 'mae'.* Add it to `scoring`"
    ):
        check_study(table, "price", goal={"mae": 5})
    with pytest.raises(InputError, match=r"homes\.goal\.rmse: -1 is out of range"):
        check_study(table, "price", goal={"rmse": -1})
