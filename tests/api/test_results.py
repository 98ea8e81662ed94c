"""The result classes, and how they display."""

import inspect
import io
import pickle
import pydoc
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup
from matplotlib.figure import Figure
from sklearn.linear_model import Ridge
from sklearn.tree import DecisionTreeRegressor

import biasvar as bv

MARKUP = "<script>alert(1)</script> & $x_{$"
TERMS = ["error", "variance", "bias2_plus_noise", "bias2", "noise", "train_error"]


class LabeledRidge(Ridge):
    def __init__(self, label="", error=0):
        super().__init__()
        self.label, self.error = label, error


def test_table_has_the_documented_columns(arrays):
    table = bv.decompose(DecisionTreeRegressor(), *arrays, sweep={"max_depth": [1, None]}).table
    expected = ["max_depth", "n_train", *TERMS, *(f"{term}_se" for term in TERMS), "reliable"]
    assert list(table.columns[: len(expected)]) == expected
    assert table["max_depth"].tolist() == [1, None]


def test_swept_parameter_does_not_overwrite_a_term(arrays):
    table = bv.decompose(LabeledRidge(), *arrays, sweep={"error": [-1, -2]}, replicates=3).table
    assert table["param_error"].tolist() == [-1, -2] and (table["error"] > 0).all()


@pytest.mark.parametrize("function", [bv.decompose, bv.select])
def test_user_text_is_escaped_in_html_and_plots(arrays, function):
    model = type("<img src=x>", (LabeledRidge,), {})()
    result = function(model, *arrays, sweep={"label": [MARKUP, "<i>"]}, replicates=5, n_jobs=1)
    page = BeautifulSoup(result._repr_html_(), "html.parser")
    assert not page.find_all(["script", "img", "i"])
    assert MARKUP in page.table.get_text() and MARKUP in repr(result)
    result.plot().savefig(io.BytesIO(), format="svg")


def test_every_display_states_the_training_size(arrays):
    result = bv.decompose(Ridge(), *arrays, n_train=17, replicates=5)
    figure = result.plot()
    assert isinstance(figure, Figure)
    for text in (repr(result), result._repr_html_(), str(result.diagnosis), figure.get_suptitle()):
        assert "17 rows" in text
    for table in (result.table, result.pointwise, result.by_replicate):
        assert set(table["n_train"]) == {17}


def test_unstable_mean_displays_the_median():
    sweep = {"degree": [1, 8]}
    result = bv.simulate(bv.PolynomialRegression(), "course_curve", sweep=sweep, n_train=15)
    assert "error_median" in repr(result) and "error_median" in result._repr_html_()


def test_result_is_picklable_although_its_process_is_not():
    result = bv.simulate(Ridge(), "sine", n_train=10, random_state=np.random.default_rng(0))
    pd.testing.assert_frame_equal(pickle.loads(pickle.dumps(result)).table, result.table)


@pytest.mark.parametrize("name", [name for name in bv.__all__ if not name.endswith("Error")])
def test_every_public_signature_can_be_inspected(name):
    public = getattr(bv, name)
    methods = [method for _, method in inspect.getmembers(public, inspect.isfunction)]
    for function in [public, *methods]:
        assert str(inspect.signature(function)).startswith("(")


@pytest.mark.parametrize("name", [name for name in bv.__all__ if not name.endswith("Error")])
def test_help_renders_for_every_public_name(name):
    assert f"{name}(" in pydoc.render_doc(getattr(bv, name), renderer=pydoc.plaintext)


def test_import_loads_no_numerical_library():
    code = "import sys, biasvar; assert 'compare' in dir(biasvar); sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_loading_a_study_does_not_import_scikit_learn(arrays, tmp_path):
    bv.compare(*arrays, models={"ridge": Ridge()}, replicates=3, challenger=False).save(tmp_path)
    code = (
        "import sys, biasvar; repr(biasvar.load(sys.argv[1])); sys.exit('sklearn' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code, tmp_path]).returncode == 0
