import pytest

from biasvar.errors import InputError


@pytest.mark.parametrize(
    ("cells", "task", "first_values"),
    [
        (["0", "1", "1.0"], "classification", ["0", "1", "1"]),
        (["Yes", "No", "yes"], "classification", ["Yes", "No", "Yes"]),
        ([1, 2, 3, 4, 5], "regression", [1, 2, 3]),
        ([0, 1, 2, 0, 0, 1], "regression", [0, 1, 2]),
        ([0, 1, 2], "classification", ["0", "1", "2"]),
        (range(15), "regression", [0, 1, 2]),
        ([0.5, 1.5, 2.5], "regression", [0.5, 1.5, 2.5]),
    ],
)
def test_task_is_inferred_from_the_target(read_with_column, cells, task, first_values):
    table = read_with_column(list(cells), target="extra")
    assert (table.task, table.y[:3].tolist()) == (task, first_values)


@pytest.mark.parametrize("name", ["class", "Cover_Type"])
def test_class_like_name_makes_integers_classes(read_with_column, name):
    assert read_with_column([1, 2, 3], name, target=name).task == "classification"


@pytest.mark.parametrize(
    ("name", "cells", "expected"),
    [
        ("claims", [0, 0, 0, 1, 1, 4], {"counts": True}),
        ("stars", [1, 1, 1, 2, 3, 5], {}),
        ("age", [20, 21, 25, 70], {}),
        ("cost", ["$0", "$0", "$1", "$24"], {"currency": "$"}),
        ("cost (€)", [1.5, 20, 7], {"currency": "€"}),
        ("mass", ["1 kg", "2.5 kg"], {"unit": "kg"}),
        ("share", ["1%", "2%"], {"percent": True}),
    ],
)
def test_notes_describe_the_target(read_with_column, name, cells, expected):
    target = read_with_column(cells, name, target=name).notes["target"]
    assert {key: value for key, value in target.items() if value} == expected


def test_task_option_overrides_inference(read_with_column):
    counts = [0, 1] * 14 + [2, 7]
    with pytest.raises(InputError, match=r"class '2'.*line 30.*--task regression"):
        read_with_column(counts, target="extra", task="classification")
    assert read_with_column(counts, target="extra").y.tolist() == counts
    assert read_with_column(["1", "2", "3+"], target="extra", task="classification").y[2] == "3+"
    with pytest.raises(InputError, match="regression needs numbers"):
        read_with_column(["a", "b"], target="extra", task="regression")
