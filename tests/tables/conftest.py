"""Fixtures that write content to a file and read it back."""

import numpy as np
import pandas as pd
import pytest

from biasvar.tables import read_table
from biasvar.tables.files import read_test_table


@pytest.fixture
def homes():
    rng = np.random.default_rng(0)
    size = rng.uniform(30, 2500, 30).round(2)
    size[4] = np.nan
    return pd.DataFrame(
        {
            "size": size,
            "city": rng.choice(["Zürich", "Genève", "São Paulo"], 30),
            "rooms": rng.integers(1, 6, 30).astype(float),
            "price": rng.normal(0, 3000, 30).round(1),
        }
    )


@pytest.fixture
def read_content(tmp_path):
    """Return a function that writes text, bytes or a DataFrame to a file, and reads it."""

    def read_content(content, target="price", **options):
        if isinstance(content, pd.DataFrame):
            content = content.to_csv(index=False)
        path = tmp_path / "table.csv"
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, target, **options)

    return read_content


@pytest.fixture
def read_with_column(read_content, homes):
    """Return a function that reads `homes` with one more column, which repeats `cells`."""

    def read_with_column(cells, name="extra", **options):
        return read_content(homes.assign(**{name: np.resize(cells, len(homes))}), **options)

    return read_with_column


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def read_test_with_column(tmp_path, homes):
    """Return a function that reads a test file whose column `extra` holds exactly `cells`."""

    def read_test_with_column(cells, like, **options):
        path = tmp_path / "test.csv"
        homes[: len(cells)].assign(extra=cells).to_csv(path, index=False)
        return read_test_table(path, like, **options)

    return read_test_with_column
