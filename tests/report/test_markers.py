"""Markers planted in a table and in parameters must not reach the report."""

import io
import subprocess
import sys
from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import make_scorer, recall_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv
from biasvar.study.results import Assessment
from tests.report.decoding import decode_page, find_markers, parse_page

FAST_OPTIONS = {"replicates": 4, "challenger": False, "n_jobs": 1, "progress": False}
RARE_CLASS = "Zqrare Syndrome"
# Each is a swept value of a parameter, and contains the marker "zq".
PRIVATE_VALUES = [
    "/home/zqposix/model.bin",
    "/home/zqhome",
    "~/zqtilde",
    "zqrelative/cache",
    "zqfile.csv",
    "C:\\Users\\zqwindows",
    "\\\\zqserver\\share",
    "s3://zqbucket/key",
    "zqmail@example.org",
    "patient == 'Zqquery'",
    RARE_CLASS,
    "Zqcell",
    "without_Zq03x",
    ["zqlist", "north"],
    {"zqkey": 2},
    [770123, 770124],
]


class AnnotatedClassifier(ClassifierMixin, BaseEstimator):
    """Predicts the most frequent class. The other parameters only hold values."""

    def __init__(self, swept=None, kernel=None, first=None, second=None, log_dir=None):
        self.swept = swept
        self.kernel = kernel
        self.first = first
        self.second = second
        self.log_dir = log_dir

    def fit(self, X, y, source=None):
        self.classes_, counts = np.unique(y, return_counts=True)
        self.label_ = self.classes_[counts.argmax()]
        return self

    def predict(self, X):
        return np.full(X.shape[0], self.label_)


def select_column(X, column):
    return X[[column]].to_numpy()


def make_panel(patient_count=15, day_count=150):
    """The first patient's target is far noisier, so the error is highest there."""
    rng = np.random.default_rng(0)
    patients = np.tile(np.arange(patient_count), day_count)
    days = np.repeat(np.arange(day_count), patient_count)
    dose = rng.normal(size=len(days))
    table = pd.DataFrame(
        {
            "date": pd.Timestamp("2024-01-01") + pd.to_timedelta(days, "D"),
            "patient": [f"Zq{index:02}x" for index in patients],
            "dose": dose,
            "region": np.where(patients % 2, "north", "south"),
        }
    )
    trend = rng.normal(size=day_count).cumsum()[days] / 3
    noise = rng.normal(size=len(days)) * np.where(patients == 0, 3, 1)
    pressure = 2 * dose + trend + 10 * (patients == 0) + noise
    return table, pd.Series(pressure, name="pressure"), patients


def make_visits():
    """A classification table with a marker in each kind of cell."""
    rng = np.random.default_rng(1)
    row_count = 240
    dose = rng.normal(size=row_count)
    outcome = np.where(dose + rng.normal(size=row_count) > 0, "recovered", "relapsed")
    outcome = outcome.astype(object)
    outcome[::48] = RARE_CLASS
    patients = rng.integers(4, size=row_count)
    return pd.DataFrame(
        {
            "dose": dose,
            "patient": [f"Zq{index:02}x" for index in patients],
            "alias": [f"zqalias{index}" for index in patients],
            "sender": rng.choice(["zqann@example.org", "zqbob@example.org"], row_count),
            "scan": rng.choice(["/data/zqscan/a.png", "D:\\zqscan\\b.png"], row_count),
            "remark": ["Zqcell", "Zqother", *["usual"] * (row_count - 2)],
            "record_id": [f"zqrecord{index}" for index in range(row_count)],
            "constant": "zqconstant",
            "/mnt/zqcolumn/a.bam": rng.normal(size=row_count),
            "region": rng.choice(["north", "south"], row_count),
            "outcome": outcome,
        }
    )


def read_segment_labels(page):
    document = parse_page(page)
    return [cell.contents[0].strip() for cell in document.select(".segments tbody th")]


def remove_screening(study):
    """Return the study as an archive without a record of private labels holds it."""
    values = {field.name: getattr(study.assessment, field.name) for field in fields(Assessment)}
    return replace(study, assessment=Assessment(**values))


def test_the_patient_with_the_highest_error_is_not_named(tmp_path):
    X, y, _ = make_panel(6, 120)
    study = bv.compare(X, y, models={"tree": DecisionTreeRegressor()}, by="patient", **FAST_OPTIONS)
    assert study.answer.split == "time"
    assert "for Zq00x" in study.answer.text
    study.save(tmp_path / "saved")
    assert "Zq00x" in (tmp_path / "saved/segments.csv").read_text()

    loaded = bv.load(tmp_path / "saved")
    for source in (loaded, remove_screening(loaded)):
        parts = decode_page(source.report(tmp_path / "page.html"))
        assert find_markers(parts, ["zq"]) == {}
        assert "for [hidden 1]" in parts["markup"]
    assert "Zq00x" in study.report(tmp_path / "rows.html", show_rows=True).read_text("utf-8")


@pytest.mark.parametrize(
    ("patient_count", "column", "options"),
    [
        (4, "patient", {"time": None, "groups": None}),
        (4, "Versuchsperson", {"time": "date"}),
        (6, "Versuchsperson", {"groups": "Versuchsperson"}),
    ],
    ids=["by name", "as a panel key", "as the groups"],
)
def test_segments_of_a_person_and_its_aliases_are_numbered(
    tmp_path, patient_count, column, options
):
    X, y, patients = make_panel(patient_count, 120)
    X = X.rename(columns={"patient": column}).assign(
        handle=[f"zqhandle{index}" for index in patients], badge=770120 + patients
    )
    private_columns = [column, "handle", "badge"]
    study = bv.compare(
        X, y, models={"ridge": Ridge()}, by=[*private_columns, "region"], **options, **FAST_OPTIONS
    )
    page = study.report(tmp_path / "page.html")
    assert find_markers(decode_page(page), ["zq", "77012"]) == {}
    numbers = range(1, (study.segments["column"] == column).sum() + 1)
    assert len(numbers) >= 2
    expected = [f"{name}: [hidden {number}]" for name in private_columns for number in numbers]
    expected += ["region: north", "region: south"]
    assert read_segment_labels(page)[: len(expected)] == expected


@pytest.mark.parametrize("models", [None, {"ridge": Ridge()}], ids=["default", "own"])
def test_the_groups_of_a_test_set_are_not_named(tmp_path, models):
    X, y, patients = make_panel(12, 20)
    X = X.drop(columns="date").rename(columns={"patient": "Versuchsperson"})
    is_test = patients < 2
    options = {"groups": "Versuchsperson", "by": ["Versuchsperson", "region"], "models": models}
    study = bv.compare(
        X[~is_test], y[~is_test], test=(X[is_test], y[is_test]), **options, **FAST_OPTIONS
    )
    parts = decode_page(study.report(tmp_path / "page.html"))
    public = ["Versuchsperson: [hidden 2]", "region: north"]
    assert list(find_markers(parts, ["zq", *public])) == public


@pytest.mark.parametrize("role", ["groups", "panel key", "proper names", "test set"])
def test_people_in_an_array_are_not_named(tmp_path, role):
    X, y, patients = make_panel(6, 120)
    names = np.char.add("Zqname" if role == "proper names" else "zqname", patients.astype(str))
    features, options = X[["dose"]], {"by": names, "time": None}
    if role == "groups":
        options["groups"] = names
    elif role == "panel key":
        options["time"] = X["date"]
    elif role == "test set":
        is_test = patients == 0
        options |= {"test": (features[is_test], y[is_test]), "by": names[is_test]}
        features, y, options["groups"] = features[~is_test], y[~is_test], names[~is_test]
    study = bv.compare(features, y, models={"ridge": Ridge()}, **options, **FAST_OPTIONS)
    for source in (study, remove_screening(study)):
        parts = decode_page(source.report(tmp_path / "page.html"))
        assert list(find_markers(parts, ["zq", "segment: [hidden 1]"])) == ["segment: [hidden 1]"]


def test_proper_names_are_shown_only_if_by_names_their_column(tmp_path):
    X, y, _ = make_panel(6, 40)
    X = X[["dose"]].assign(Kasse=X["patient"])
    options = FAST_OPTIONS | {"groups": None, "time": None}
    for by, expected in [(X["Kasse"].to_numpy(), []), ("Kasse", ["zq"])]:
        study = bv.compare(X, y, models={"tree": DecisionTreeRegressor()}, by=by, **options)
        assert "Zq00x" in set(study.segments["segment"])
        parts = decode_page(study.report(tmp_path / "page.html"))
        assert list(find_markers(parts, ["zq"])) == expected


@pytest.mark.parametrize("classes", [(0, 1), ("no", "yes"), ("field", "forest")])
def test_a_name_that_equals_a_label_by_coincidence_is_kept(tmp_path, classes):
    X = make_visits()[["dose"]].assign(cover=["lasso"] * 12 + ["urban", "crop"] * 114)
    y = np.array(classes)[(np.arange(len(X)) % 35 == 0).astype(int)]
    names = ["forest", "lasso", "depth 1", "v1.1", "yes or no"]
    study = bv.compare(X, y, models=dict.fromkeys(names, LogisticRegression()), **FAST_OPTIONS)
    parts = decode_page(study.report(tmp_path / "page.html"))
    assert set(pd.read_csv(io.StringIO(parts["study-decomposition.csv"]))["model"]) == set(names)


def test_a_rare_positive_class_is_not_named(tmp_path):
    X = make_visits()[["dose"]]
    y = pd.Series(np.where(np.arange(len(X)) % 60, "healthy", RARE_CLASS), name="outcome")
    rare_recall = make_scorer(recall_score, pos_label=RARE_CLASS)
    scoring = {"recall": "recall", "recall_zqrare_syndrome": rare_recall}
    study = bv.compare(
        X, y, models={"linear": LogisticRegression()}, scoring=scoring, **FAST_OPTIONS
    )
    assert RARE_CLASS in study.answer.text
    for source in (study, remove_screening(study)):
        parts = decode_page(source.report(tmp_path / "page.html"))
        assert find_markers(parts, ["zq"]) == {}
        assert "counts as the positive one" in parts["markup"]
        assert "recall [hidden" in parts["markup"].lower()
        assert find_markers(parts, ["healthy"])


def test_no_marker_reaches_the_page_of_user_models(tmp_path):
    table = make_visits()
    X, y = table.drop(columns="outcome"), table["outcome"]
    nested = OneHotEncoder(categories=[["zqnested"]])
    swept = [*PRIVATE_VALUES, nested, StandardScaler(), "linear"]
    swept += [Path("/srv/zqobject"), Path("Zqbare")]
    annotated = AnnotatedClassifier(first=RARE_CLASS, second=nested)
    select_dose = FunctionTransformer(select_column, kw_args={"column": "dose"})
    models = {
        "swept": (make_pipeline(select_dose, annotated), {"annotatedclassifier__swept": swept}),
        "/home/zqname/model.pkl": AnnotatedClassifier(
            kernel="rbf", first={"zqweight": 3}, second="Zq01x", log_dir="zqlogs"
        ),
    }
    study = bv.compare(
        X,
        y,
        models=models,
        fit_params={"/home/zqname/model.pkl": {"source": "/home/zqfit/rows.csv"}},
        by=["patient", "alias", "sender", "scan", "region"],
        **FAST_OPTIONS,
    )
    parts = decode_page(study.report(tmp_path / "page.html"))
    assert find_markers(parts, ["zq", "770123", str(tmp_path)]) == {}
    public = ["recovered", "region: north", "kernel = rbf", "StandardScaler()"]
    assert list(find_markers(parts, public)) == public
    assert any(part.startswith("figure") for part in find_markers(parts, ["[hidden"])["[hidden"])

    download = pd.read_csv(io.StringIO(parts["study-decomposition.csv"]))
    assert download["annotatedclassifier__swept"].nunique() == len(swept)
    np.testing.assert_allclose(download["error_rate"], study.table["error"])
    assert PRIVATE_VALUES[0] in set(study.table["annotatedclassifier__swept"])

    parts = decode_page(study.report(tmp_path / "rows.html", show_rows=True))
    assert find_markers(parts, ["Zqrare", "zqalias0"]).keys() == {"Zqrare", "zqalias0"}
    assert find_markers(parts, ["zqposix", "zqscan", "zqlist", "zqname"]) == {}


def test_no_marker_reaches_the_page_of_the_default_models(tmp_path):
    table = make_visits()
    X = table[["dose", "patient", "record_id", "constant", "/mnt/zqcolumn/a.bam", "region"]]
    study = bv.compare(X, table["outcome"], by=["patient", "region"], **FAST_OPTIONS)
    notes = study.table_notes["table"]["notes"]
    notes["file"] |= {"name": "/home/zqfile/visits.xlsx", "sheet": "zqsheet"}
    notes["remarks"] += ["""Column 'region' spells 'zqspelling' as "Zq O'Neil"."""]
    parts = decode_page(study.report(tmp_path / "page.html"))
    assert find_markers(parts, ["zq"]) == {}
    public = ["relapsed", "region: south", "record_id", "visits.xlsx", "Column 'region' spells"]
    assert list(find_markers(parts, public)) == public


def test_no_marker_reaches_the_page_or_the_captions_of_a_build(tmp_path):
    file = tmp_path / "zqdirectory/visits.csv"
    file.parent.mkdir()
    make_visits().to_csv(file, index=False)
    (tmp_path / "annotated.py").write_text(
        "from sklearn.tree import DecisionTreeClassifier\n"
        "class Annotated(DecisionTreeClassifier):\n"
        "    def __init__(self, swept=None, held=None, fixed=None, criterion='gini'):\n"
        "        super().__init__(max_depth=2, criterion=criterion)\n"
        "        self.swept, self.held, self.fixed = swept, held, fixed\n"
    )
    model = {
        "estimator": "annotated.Annotated",
        "params": {"fixed": "/home/zqfixed", "criterion": "entropy"},
        "sweep": {"swept": PRIVATE_VALUES, "held": ["/home/zqheld/a"]},
    }
    study = {
        "data": {"table": str(file), "target": "outcome", "missing": ["zqmissing"]},
        "models": {"tree": model},
        "by": ["patient", "alias", "sender", "scan", "region"],
        "replicates": 4,
        "challenger": False,
        "selection": {"folds": 3},
    }
    config = {"sources": [], "style": {"dpi": 50}, "studies": {"visits": study}}
    (tmp_path / "config").mkdir()
    (tmp_path / "config/config.yaml").write_text(yaml.safe_dump(config))
    command = [sys.executable, "-m", "biasvar", "run", "--cores", "1"]
    build = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=600)
    assert build.returncode == 0, build.stdout + build.stderr

    results = tmp_path / "results"
    parts = decode_page(results / "report.html")
    figures = results / "figures/studies/visits"
    parts |= {file.name: file.read_text("utf-8") for file in figures.glob("*.[cjs]*")}
    assert "captions.json" in parts
    assert find_markers(parts, ["zq", "770123", str(tmp_path)]) == {}
    public = ["recovered", "region: north", "criterion = entropy", "visits.csv"]
    assert list(find_markers(parts, public)) == public

    provenance = {"provenance": (results / "provenance.json").read_text("utf-8")}
    paths = ["zqdirectory", "zqfixed", "zqhome", "zqtilde", "zqwindows", "zqserver", "zqbucket"]
    assert find_markers(provenance, paths) == {}
    assert "Zq00x" in (results / "studies/visits/segments.csv").read_text()
    assert "zqposix" in (results / "studies/visits/decomposition.csv").read_text()
