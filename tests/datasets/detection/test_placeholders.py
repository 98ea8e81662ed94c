"""Group identifiers in which one value stands for no group."""

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

import biasvar as bv
from biasvar.datasets.detection.structure import detect_structure

CUSTOMER_COUNT, VISIT_COUNT = 60, 6
IDENTIFIED_ROW_COUNT = CUSTOMER_COUNT * VISIT_COUNT


def make_orders(placeholders, format_label="K-{}".format, seed=0):
    """Return orders whose class is a coin toss for each customer, and for each anonymous order."""
    rng = np.random.default_rng(seed)
    customers = np.arange(CUSTOMER_COUNT).repeat(VISIT_COUNT)
    people = np.append(customers, CUSTOMER_COUNT + np.arange(len(placeholders)))
    traits = rng.normal(size=(people.max() + 1, 3))
    X = pd.DataFrame(traits[people] + 0.05 * rng.normal(size=(len(people), 3)), columns=[*"abc"])
    labels = [format_label(100 * seed + customer + 1) for customer in customers]
    y = rng.choice(["stays", "leaves"], people.max() + 1)[people]
    return X.assign(customer_id=labels + placeholders), y


@pytest.mark.parametrize(
    ("placeholders", "format_label"),
    [
        (["walk-in"] * 400, "K-{}".format),
        (["K-0"] * 400, "K-{}".format),
        (["ANON"] * 100, "K-{}".format),
        (["ANON"] * 150 + ["n.a."] * 150, "K-{}".format),
        ([0] * 100, int),
        ([-1] * 400, int),
        ([99999] * 100, int),
    ],
)
def test_each_row_of_a_placeholder_is_its_own_group(placeholders, format_label):
    X, y = make_orders(placeholders, format_label)
    structure = detect_structure(X, y, classify=True)
    assert (structure.split, structure.group_columns) == ("groups", ("customer_id",))
    assert structure.groups.max() + 1 == CUSTOMER_COUNT + len(placeholders)


def test_placeholder_is_detected_among_few_groups():
    X, y = make_orders(["walk-in"] * 280, lambda number: f"K-{number % 9}")
    assert detect_structure(X, y, classify=True).groups.max() + 1 == 9 + 280


def test_large_customer_remains_one_group():
    X, y = make_orders(["K-77"] * 100)
    assert detect_structure(X, y, classify=True).groups.max() + 1 == CUSTOMER_COUNT + 1


def test_error_rate_is_at_chance_and_anonymous_test_rows_are_kept():
    (X, y), test = make_orders(["walk-in"] * 400), make_orders(["walk-in"] * 400, seed=1)
    result = bv.decompose(KNeighborsClassifier(1), X, y, replicates=10)
    assert result.table["error"].item() == pytest.approx(0.5, abs=0.1)
    test_result = bv.decompose(KNeighborsClassifier(1), X, y, replicates=4, test=test)
    assert len(test_result.pointwise) == IDENTIFIED_ROW_COUNT + 400
