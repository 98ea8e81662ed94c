"""Samples of the public tables."""

import zlib

import numpy as np

from benchmarks.answer.samples import Sample
from benchmarks.public_tables import MAX_TEST_ROWS, MIN_TEST_ROWS, is_classification, load_table

# The names of the tables, separated by whitespace, by row count.
PUBLIC_TABLES = {
    200: """
        children penbased loan-rate crash-injury women-pay texture county-income tuna-brand
        flight-delay satimage vocabulary letter earnings-1978 banana diamond-price spambase
        chemistry-score card-default check-time twonorm hotel-price worker-gender storm-wind
        marketing deliveries bird-strike life-span optdigits
        """,
    1000: """
        letter women-pay penbased county-income tuna-brand loan-rate worker-gender flight-delay
        crash-injury earnings-1978 magic diamond-price card-default chemistry-score
        """,
    5000: "chemistry-score penbased flight-delay",
}


def sample_public_table(name, row_count):
    """Return a random `Sample`, with up to 8 times `row_count` training rows."""
    X, y = load_table(name)
    X = X.astype(dict.fromkeys(X.select_dtypes(exclude="number"), "category"))
    order = np.random.default_rng([zlib.crc32(name.encode()), row_count]).permutation(len(y))
    spare_count = len(y) - 8 * row_count
    test_count = min(spare_count, MAX_TEST_ROWS) if spare_count >= MIN_TEST_ROWS else len(y) // 2
    test, train = order[:test_count], order[test_count:][: 8 * row_count]
    return Sample(
        X.iloc[train].reset_index(drop=True),
        y[train],
        X.iloc[test].reset_index(drop=True),
        y[test],
        row_count,
        class_count=int(y.max()) + 1 if is_classification(name) else 0,
        # The test rows are drawn like the training rows, so a split by rows is the correct one.
        options={"groups": None, "time": None},
    )
