"""The phrase that names the challenger's blend."""

import pytest

from biasvar.models.challenger.ensemble import MEMBERS, REFERENCE_MEMBER
from biasvar.summary.blend import FAMILY_BY_MEMBER, describe_blend


def test_every_member_of_a_blend_has_a_family():
    assert FAMILY_BY_MEMBER.keys() == MEMBERS.keys() - {REFERENCE_MEMBER}


@pytest.mark.parametrize(
    ("blend", "expected"),
    [
        (
            {
                "constant": [1],
                "smooth": [6],
                "randomized trees": [4],
                "shallow boosting": [2, 3],
                "deep boosting": [4, 0],
            },
            "a blend of boosted trees (45%), Gaussian processes (30%), extra trees (20%) "
            "and others",
        ),
        ({"linear": [0.99], "constant": [0.01]}, "a blend of linear models (99%) and others"),
        (
            {"smooth": [0.5], "smooth, unskewed": [0.5], "linear": [0]},
            "a blend that holds only Gaussian processes",
        ),
    ],
)
def test_phrase_names_the_largest_families(blend, expected):
    assert describe_blend(blend) == expected
