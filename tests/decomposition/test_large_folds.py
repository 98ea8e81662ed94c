"""Folds of a table with more groups than scikit-learn's stratified splitter handles quickly."""

import numpy as np

from biasvar.datasets.validation import check_table
from biasvar.decomposition.resampling.base import MAX_SPLITTER_GROUPS
from biasvar.decomposition.resampling.disjoint import DisjointScheme


def test_folds_keep_groups_whole_and_spread_a_rare_class():
    rng = np.random.default_rng(0)
    groups = rng.permutation(3 * (MAX_SPLITTER_GROUPS + 1)) // 3
    labels = groups < 50
    table = check_table(np.zeros((len(groups), 1)), labels, classify=True, groups=groups)
    folds = DisjointScheme(table, seed=0).make_folds(5, rng)

    tested_rows = np.sort(np.concatenate([test for _, test in folds]))
    np.testing.assert_array_equal(tested_rows, np.arange(len(groups)))
    for train, test in folds:
        assert len(train) + len(test) == len(groups)
        assert not np.isin(groups[test], groups[train]).any()
        assert abs(labels[test].sum() - 30) <= 3  # one group
