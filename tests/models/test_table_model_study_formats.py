"""`study.best` reads cells as the study's table was read, also after saving and loading."""

import numpy as np
import pandas as pd

import biasvar as bv
from biasvar.config.schema import StudyConfig
from biasvar.models.serialization import deserialize_estimator
from biasvar.study.from_config import build_study_spec
from biasvar.study.sequential import run_study
from biasvar.tables import read_table


def test_best_uses_the_formats_inferred_from_the_study_table(tmp_path):
    rng = np.random.default_rng(0)
    dates = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 365, 60), unit="D")
    sizes = rng.integers(1100, 9000, 60)
    X = pd.DataFrame(
        {"sold": dates.strftime("%d/%m/%Y"), "size": [f"{size / 1000:.3f}" for size in sizes]}
    )
    X["size"] = X["size"].str.replace(".", ",").mask(X.index == 0, "1,5")
    y = sizes / 1000 + rng.normal(0, 0.1, 60)
    study = bv.compare(X, y, replicates=2, challenger=False, time=None, n_jobs=1, progress=False)
    study.save(tmp_path)
    is_ambiguous = (dates.day <= 12) & (X.index > 0)
    typed = pd.DataFrame({"sold": dates, "size": sizes / 1000})[is_ambiguous]
    expected = study.best.fit(typed, y[is_ambiguous]).predict(typed)
    for best in (study.best, bv.load(tmp_path).best):
        best.fit(X[is_ambiguous], y[is_ambiguous])
        np.testing.assert_allclose(best.predict(X[is_ambiguous]), expected)


def test_best_uses_the_options_of_the_table(tmp_path):
    rng = np.random.default_rng(0)
    days, rates = rng.integers(1, 13, 40), rng.integers(1001, 9999, 40)
    y = days + rates / 1000 + rng.normal(0, 0.1, 40)
    text = pd.DataFrame(
        {
            "sold": [f"{day:02}/03/2024" for day in days],
            "rate": [f"{rate:,}" + " p" * (row % 5 == 0) for row, rate in enumerate(rates)],
            "y": ["-999,0", *(f"{value:.4f}".replace(".", ",") for value in y[1:])],
        }
    )
    text.to_csv(path := tmp_path / "table.csv", index=False)
    options = {"dates": "day-first", "decimal": ",", "flags": "ignore", "missing": ["-999"]}
    table = read_table(path, "y", **options)
    config = StudyConfig.model_validate(
        {
            "data": {"table": str(path), "target": "y", "time": "none", **options},
            "replicates": 2,
            "models": {"ridge": {"estimator": "sklearn.linear_model.Ridge"}},
        }
    )
    spec = build_study_spec([config.get_fit_config("ridge") | {"seed": 1}], (table, None))
    best = deserialize_estimator(run_study(spec, 1, False, False, [])[1].best, trusted=False)
    predictions = best.fit(text, text["y"]).predict(text.iloc[[5]])
    np.testing.assert_allclose(predictions, y[5], atol=0.4)
    assert best.score(text, text["y"]) > 0.99
