"""The redaction policy, and the heuristics for private labels."""

import numpy as np
import pytest

from biasvar.study.privacy.labels import (
    are_personal_values,
    find_rare_classes,
    is_identifier_column,
)
from biasvar.study.privacy.redactor import Redactor


@pytest.fixture
def redactor():
    return Redactor(private_labels={"Very Rare", "7", "48213"}, public_labels={"very high", "age"})


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("kernel", "rbf"),
        ("init", "k-means++"),
        ("loss_function", "Quantile:alpha=0.9"),
        ("constant", "very high"),
        ("max_depth", 7),
        ("max_depth", None),
        ("hidden_layer_sizes", "(50, 50)"),
        ("class_weight", "{0: 1, 1: 5.5}"),
        ("step", "PCA(n_components=7, svd_solver='full')"),
        ("kernel", "1**2 * RBF(length_scale=1)"),
    ],
)
def test_public_parameter_is_kept(redactor, name, value):
    assert redactor.redact(value, "parameter", name) == value


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("constant", "very_rare"),
        ("fill_value", 48213),
        ("train_dir", "logs"),
        ("class_weight", "{7: 10}"),
        ("class_weight", "{'very high': 10}"),
        ("exclude", "[101, 102]"),
        ("step", "Pipeline(memory='cache', steps=[])"),
        ("step", "Lookup(table=/home/ann)"),
        ("step", "Ann(Lee)"),
        ("step", "PCA() # Ann (Lee)"),
    ],
)
def test_private_parameter_is_replaced(redactor, name, value):
    assert redactor.redact(value, "parameter", name) == "[hidden 1]"


@pytest.mark.parametrize("kind", ["label", "text", "name", "note"])
def test_slash_alone_is_not_a_path(redactor, kind):
    for text in ("N/A", "mg/kg/day", "cost ($/kg)", "<b>low</b>", "a / b", "1/2/2024", "it's"):
        assert redactor.redact(text, kind) == text


def test_path_in_a_sentence_ends_at_its_closing_quote(redactor):
    text = """Rows with the same "/home/o'brien/my files/a" stay together."""
    assert redactor.redact(text, "text") == 'Rows with the same "[hidden 1]" stay together.'


def test_note_keeps_column_names_and_options_but_not_cells(redactor):
    note = """'age' has 'Ann'; set `keep: ["age"]` or `missing: ["Bob"]`"""
    expected = """'age' has [hidden 1]; set `keep: ["age"]` or [hidden 2]"""
    assert redactor.redact(note, "note") == expected


def test_short_number_is_kept_in_a_model_name(redactor):
    assert redactor.redact("depth 7 without 48213", "model name") == "depth 7 without [hidden 1]"
    assert redactor.redact("recall_7", "name", "class") == "recall_[hidden 1]"


def test_placeholders_are_numbered_within_a_scope(redactor):
    values = [("Ann", "patient"), ("Bob", "patient"), ("Ann", "patient"), ("Bob", "doctor")]
    labels = [redactor.redact(value, "identifier", scope) for value, scope in values]
    assert labels == ["[hidden 1]", "[hidden 2]", "[hidden 1]", "[hidden 1]"]


def test_identifier_columns_are_recognized_by_name():
    private = ["PatientNo", "attending_doctor", "E-mail", "Last Name", "created_by", "order_id"]
    public = ["region", "customer type", "patient age", "visits per patient", "store_id", "plan"]
    private += ["emp_name", "region_head_name", "cashier", "physician_npi", "payment_id"]
    public += ["user_agent", "product_name", "city_name", "month_name", "plan_name", "passengers"]
    assert list(filter(is_identifier_column, private + public)) == private


def test_full_names_are_distinguished_from_capitalized_categories():
    assert are_personal_values(["Ann Lee", "José de la Cruz", "O'Neil, Pat", "Kim Min-jun"])
    assert not are_personal_values(["Low Risk", "Medium Risk", "High Risk"])
    assert not are_personal_values(["Heart Disease", "Asthma", "Diabetes"])


def test_class_with_few_rows_or_few_groups_is_rare():
    classes = np.array(["common", "few rows", "one group"])
    codes = np.repeat([0, 1, 2], [10, 9, 50])
    groups = np.where(codes == 2, -1, np.arange(len(codes)))
    assert find_rare_classes(classes, codes, None) == ["few rows"]
    assert find_rare_classes(classes, codes, groups) == ["few rows", "one group"]
