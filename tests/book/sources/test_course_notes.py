import numpy as np
import pytest

import biasvar as bv


@pytest.mark.parametrize(("row_count", "expected_counts"), [(100, {50}), (7, {3, 4})])
def test_balanced_sample_has_half_of_its_rows_in_each_class(row_count, expected_counts):
    process = bv.generator("mixture", balanced=True)
    assert {process.sample(row_count, seed)[1].sum() for seed in range(20)} == expected_counts


def test_balanced_labels_follow_the_true_probabilities():
    process = bv.generator("mixture", balanced=True)
    X, y = process.sample(40_000)
    probability = process.expected(X)[:, 1]
    for low in np.arange(0, 1, 0.25):
        in_bin = (low <= probability) & (probability < low + 0.25)
        assert y[in_bin].mean() == pytest.approx(probability[in_bin].mean(), abs=0.03)
