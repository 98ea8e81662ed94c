"""A fast subset of the calibration benchmark, for grouped and time-ordered rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression

from benchmarks.calibration_dependent import GROUPS, SERIES
from biasvar.decomposition.terms import Z_95

CASES = SERIES | GROUPS


@pytest.mark.parametrize("name", ["overlapping outcomes", "four shops, drift", "35 clinics"])
def test_intervals_have_nominal_coverage_and_bounded_width(name):
    case, estimator = CASES[name], LinearRegression()
    rows = pd.DataFrame([case.estimate(estimator, seed) for seed in range(120)])
    for term, truth in zip(case.terms, case.compute_true_terms(estimator, 90), strict=True):
        standard_errors = rows[f"{term}_se"]
        # A coverage of 93% gives fewer than 103 hits in 120 about once in 600 times.
        assert (abs(rows[term] - truth) <= Z_95 * standard_errors).sum() >= 103, term
        assert np.median(standard_errors) < 2 * rows[term].std(), term
