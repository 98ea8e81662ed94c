"""The number of rows of a large table that the default study can use."""

import pandas as pd

from biasvar.study.defaults.dataset_summary import count_encoded_features
from biasvar.tables import CleanTable

# A table's cells are rows x (encoded features + a number of cells for each class or target).
# Above these limits, the terms are measured on a sample.
MAX_TERMS_ROWS = 100_000
MAX_TERMS_CELLS = 10_000_000
TERMS_CELLS_PER_OUTPUT = 10
# Above this limit the whole study uses a sample. A fit takes up to about 27 bytes per cell.
MAX_STUDY_CELLS = 90_000_000
STUDY_CELLS_PER_OUTPUT = 2
MIN_SAMPLE_ROWS = 200


def choose_sample_sizes(table: CleanTable) -> tuple[int | None, int | None]:
    """Return the config's `(sample, terms_sample)` for `table`. None means all the rows."""
    targets = pd.DataFrame(table.y)
    output_count = targets.nunique().max() if table.task == "classification" else targets.shape[1]
    feature_count = count_encoded_features(table.X)
    study_row_cells = feature_count + STUDY_CELLS_PER_OUTPUT * output_count
    terms_row_cells = feature_count + TERMS_CELLS_PER_OUTPUT * output_count
    max_study_rows = _round_sample_size(MAX_STUDY_CELLS // study_row_cells)
    max_terms_rows = _round_sample_size(min(MAX_TERMS_ROWS, MAX_TERMS_CELLS // terms_row_cells))
    row_count = len(table.X)
    return (
        max_study_rows if row_count > max_study_rows else None,
        max_terms_rows if min(row_count, max_study_rows) > max_terms_rows else None,
    )


def _round_sample_size(row_count: int) -> int:
    """Round to two significant digits."""
    return int(float(f"{max(MIN_SAMPLE_ROWS, row_count):.2g}"))
