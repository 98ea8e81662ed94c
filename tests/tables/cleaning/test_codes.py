import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from biasvar.tables.cleaning.codes import hash_rows, mark_near_matches


@pytest.mark.parametrize("convert", [np.asarray, pd.DataFrame, sparse.csr_array])
def test_row_hashes_are_equal_exactly_where_rows_are(convert):
    rows = np.array([[0.0, 1.0], [1.0, 0.0], [-0.0, 1.0], [np.nan, 1.0], [-np.nan, 1.0]])
    assert pd.factorize(hash_rows(convert(rows)))[0].tolist() == [0, 1, 0, 2, 2]


def test_unhashable_cells_are_compared_by_content():
    frame = pd.DataFrame({"tags": [["a"], ["b"], ["a"]]})
    assert pd.factorize(hash_rows(frame))[0].tolist() == [0, 1, 0]


def test_near_matches_differ_in_one_column():
    rows = np.array([[0, 0, 0], [0, 1, 0], [1, 2, 0]])
    assert mark_near_matches(list(rows.T)).tolist() == [True, True, False]
