"""Fixtures for the tests of the models package."""

import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def homes():
    """Return X with strings, missing values, a date and an identifier, and a linear target."""
    rng, row_count = np.random.default_rng(0), 120
    size = rng.uniform(30, 200, row_count).round(1)
    town = rng.choice(["north", "south", "west"], row_count)
    price = 3 * size + 80 * (town == "west") + rng.normal(0, 30, row_count)
    days = rng.integers(0, 20_000, row_count)
    built = pd.Timestamp("1950-01-01") + pd.to_timedelta(days, unit="D")
    garden = np.where(rng.random(row_count) < 0.2, np.nan, rng.uniform(0, 50, row_count).round())
    X = pd.DataFrame(
        {"id": np.arange(row_count), "size": size, "town": town, "built": built, "garden": garden}
    )
    return X, pd.Series(price.round(2), name="price")
