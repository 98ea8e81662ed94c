"""An invalid config is rejected before any job, in one line that names the key."""

import subprocess
import sys
from pathlib import Path

import pytest

from biasvar.errors import InputError
from biasvar.orchestration.fingerprints.library_code import get_file_checksum

DATA = "{table: homes.csv, target: price}"
RIDGE = "{estimator: sklearn.linear_model.Ridge}"
KNN = "estimator: sklearn.neighbors.KNeighborsRegressor"
SVR = "estimator: sklearn.svm.SVR"


def make_config(data=DATA, model=RIDGE, options="", name="homes"):
    return f"studies: {{{name}: {{data: {data}, models: {{m: {model}}}, {options}}}}}"


def make_pipeline_config(first):
    steps = f"[[first, {first}], [last, {RIDGE}]]"
    return make_config(
        model=f"{{estimator: sklearn.pipeline.Pipeline, params: {{steps: {steps}}}}}"
    )


CASES = {
    "sed: 1": "top level: unknown key 'sed'. The nearest valid choice is 'seed'.",
    "seed: 1.5": "seed: 1.5 is not valid: an integer",
    "seed: yes": "seed: True is not valid: an integer",
    "style: {dpi: 5}": "style.dpi: 5 is out of range. The nearest valid choice is 50.",
    "reproductions: {wikki: {}}": "The nearest valid choice is 'wiki'.",
    "__use_yte__: true\nseed: ?1+1": "unknown key '__use_yte__'",
    make_config(
        options="replicats: 5"
    ): "studies.homes: unknown key 'replicats'. The nearest valid choice",
    make_config(
        options="replicates: 1"
    ): "replicates: 1 is out of range. The nearest valid choice is 2.",
    make_config(
        options="loss: brierr"
    ): "There is no loss 'brierr'. The nearest valid choice is 'brier'",
    make_config(options="selection: {methods: [kfolds]}"): "The nearest valid choice is 'kfold'.",
    make_config(name="../../up"): "The nearest valid choice is 'up'.",
    make_config(name="/tmp/x"): "The nearest valid choice is 'tmp-x'.",
    make_config(name="'..'"): "a name takes up to 60 letters",
    make_config(name='"a\\nb"'): "The nearest valid choice is 'a-b'.",
    make_config(model="null"): "a study needs a model",
    make_config("homes.csv"): "studies.homes.data: 'homes.csv' is not valid: indented `key: value`",
    make_config("{target: price}"): "it needs 'table' (a file) or 'generator'",
    make_config("{tabel: homes.csv, target: price}"): "The nearest valid choice is 'table'.",
    make_config("{genrator: sine}"): "The nearest valid choice is 'generator'.",
    make_config("{table: home.csv, target: price}"): "The nearest valid choice is 'homes.csv'.",
    make_config("{table: homes.csv, target: prize}"): "The nearest valid choice is 'price'.",
    make_config("{table: homes.csv, target: {x}}"): "Put it in quotes",
    make_config("{table: homes.csv, target: price, n_train: 50}"): "n_train=50 is too large",
    make_config("{generator: fridman1}"): "The nearest valid choice is 'friedman1'.",
    make_config("{generator: sine, n_train: 9, nois: 1}"): "The nearest valid choice is 'noise'.",
    make_config("{generator: sine}"): "n_train is needed",
    make_config(
        model="{estimator: sklearn.svm.SRV}"
    ): "models.m: 'sklearn.svm' has no 'SRV'. The near",
    make_config(model="{estimator: sklearn.smv.SVR}"): "The nearest valid choice is 'svm'.",
    make_config(model="{estimator: 'sklearn.svm.SVR(C=1)'}"): "is not an import path",
    make_config(model="{estimator: pathlib.Path}"): "is not an estimator class",
    make_config(model=f"{{{SVR}, params: {{c: 1}}}}"): "The nearest valid choice is 'C'.",
    make_config(model=f"{{{SVR}, params: {{C: 1+1}}}}"): "Got '1+1' instead.",
    make_config(model=f"{{{SVR}, sweep: {{gama: [1]}}}}"): "The nearest valid choice is 'gamma'.",
    make_config(
        model=f"{{{SVR}, sweep: {{kernel: [poly, rfb]}}}}"
    ): "The nearest valid choice is 'rbf'",
    make_config(model=f"{{{SVR}, sweep: {{C: [1, -1]}}}}"): "Got -1 instead.",
    make_config(model=f"{{{SVR}, sweep: {{C: 1}}}}"): "a list is needed here, such as [1].",
    make_config(model=f"{{{SVR}, sweep: {{C: []}}}}"): "sweep.C: the list is empty.",
    make_config(
        model=f"{{{SVR}, sweep: {{C: {{from: 1, too: 3}}}}}}"
    ): "nearest valid choice is 'to'.",
    make_config(
        model=f"{{{SVR}, params: {{kernel: {{function: builtins.eval}}}}}}"
    ): "not a function",
    make_config(
        model=f"{{{KNN}, sweep: {{n_neighbors: [25]}}}}"
    ): "above the training size of 24 rows",
    make_config(model="{estimator: sklearn.svm.SVC}"): "60 of 60 classes are that rare",
    make_config(model="{estimator: sklearn.preprocessing.StandardScaler}"): "has no predict",
    make_pipeline_config(
        "{estimator: sklearn.preprocessing.MinMaxScaler, params: {feature_range: [0, 2]}}"
    ): ("Write {tuple: [...]}."),
    make_pipeline_config(
        "sklearn.preprocessing.MinMaxScaler"
    ): "cannot be set up: All intermediate steps",
    make_pipeline_config(
        "{estimater: sklearn.preprocessing.MinMaxScaler}"
    ): "valid choice is 'estimator'.",
    make_pipeline_config(
        "{estimator: sklearn.compose.ColumnTransformer,"
        " params: {transformers: [[kept, passthrough, [size]]]}}"
    ): "The table has no feature 'size'. The nearest valid choice is 'size (m²)'.",
}


@pytest.mark.parametrize(("text", "message"), CASES.items(), ids=CASES.values())
def test_invalid_config_is_rejected_in_one_line(validate_config, text, message):
    with pytest.raises(InputError) as error_info:
        validate_config(text)
    assert message in str(error_info.value)
    assert "\n" not in str(error_info.value)


def test_override_of_a_reproduction_is_validated(validate_config):
    with pytest.raises(InputError, match=r"unknown study 'mixtur'.* 'mixture'"):
        validate_config("reproductions: {course-notes: {mixtur: {}}}", "sources=course-notes")
    override = "{mixture: {models: {knn: {params: {weights: distanse}}}}}"
    with pytest.raises(InputError, match=r"reproductions\.course-notes\.mixture.* 'distance'"):
        validate_config(f"reproductions: {{course-notes: {override}}}", "sources=course-notes")


def test_study_is_validated_again_when_its_table_changes(validate_config):
    assert validate_config(make_config()).user_studies == ["homes"]
    Path("homes.csv").write_text("size,price\n1,2\n")
    get_file_checksum.cache_clear()
    with pytest.raises(InputError, match="Too few rows"):
        validate_config(make_config())


def test_config_package_does_not_import_numpy():
    code = "import sys, biasvar.config.resolution; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


@pytest.mark.parametrize(
    ("source", "override", "message"),
    [
        ("wiki", "smooth: null", "leave wiki out of `sources`"),
        ("wiki", "smooth: {data: {generator: sine}}", "generator: the chapter's text"),
        ("course-notes", f"bodyfat: {{models: {{tree: null, m: {RIDGE}}}}}", "tree: the chapter"),
    ],
)
def test_override_that_breaks_a_chapter_is_rejected_before_any_job(
    validate_config, source, override, message
):
    with pytest.raises(InputError, match=message):
        validate_config(f"reproductions: {{{source}: {{{override}}}}}", f"sources={source}")
