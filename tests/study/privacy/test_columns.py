"""Which columns count as identifying people."""

import numpy as np
import pandas as pd
import pytest

from biasvar.datasets.detection.columns import list_columns
from biasvar.study.privacy.columns import ScreenedRows, find_private_columns

NAMES = np.array([f"name{index}" for index in range(12)])


def screen_columns(columns, groups=None, times=None):
    return find_private_columns(ScreenedRows(list_columns(pd.DataFrame(columns)), groups, times))


@pytest.mark.parametrize("missing_rate", [0, 0.1])
@pytest.mark.parametrize("rows_per_day", [1, 2, 5])
@pytest.mark.parametrize("person_count", [2, 12])
def test_panel_key_is_detected_for_any_constant_row_count_per_date(
    person_count, rows_per_day, missing_rate
):
    rng = np.random.default_rng(0)
    days = np.repeat(np.arange(100), person_count * rows_per_day)
    table = pd.DataFrame(
        {
            "Proband*in": np.resize(NAMES[:person_count], len(days)),
            "meal": rng.choice(["rice", "soup", "fish"], len(days)),
            "weather": rng.choice(["sun", "rain", "snow"], 100)[days],
        }
    )
    mask = rng.random(len(days)) >= missing_rate
    assert screen_columns(table[mask], times=days[mask]) == {"Proband*in"}


def test_attribute_shared_by_several_people_is_not_a_panel_key():
    people = np.tile(np.arange(12), 50)
    columns = {"patient": NAMES[people], "arm": np.where(people < 5, "placebo", "drug")}
    assert screen_columns(columns, times=np.repeat(np.arange(50), 12)) == {"patient"}


@pytest.mark.parametrize("column", ["patients", "cust", "pt"])
def test_plural_or_abbreviated_name_is_private_only_for_text(column):
    assert screen_columns({column: NAMES}) == {column}
    assert screen_columns({column: np.arange(12)}) == set()


def test_constant_person_column_is_private_and_has_no_aliases():
    assert screen_columns({"patient": "ann", "meal": ["rice", "soup"] * 30}) == {"patient"}


def test_alias_of_small_groups_is_private():
    groups = np.repeat(np.arange(12), 3)
    assert screen_columns({"handle": NAMES[groups]}, groups) == {"handle"}


def test_capitalized_attributes_are_not_private():
    columns = {
        "payment": ["Credit Card", "Bank Transfer", "Mailed Check"],
        "user_agent": ["Chrome", "Firefox", "Chrome"],
        "segment": ["Home Office", "Small Business", "Public Sector"],
    }
    assert screen_columns(columns) == set()
