import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def homes():
    """Text, missing values, a date and an identifier, with a nearly linear price."""
    rng, row_count = np.random.default_rng(0), 120
    size, town = (
        rng.uniform(30, 200, row_count).round(1),
        rng.choice(["north", "south", "west"], row_count),
    )
    price = 3 * size + 80 * (town == "west") + rng.normal(0, 30, row_count)
    built = pd.Timestamp("1950-01-01") + pd.to_timedelta(
        rng.integers(0, 20_000, row_count), unit="D"
    )
    columns = {"id": np.arange(row_count), "size": size, "town": town, "built": built}
    garden = np.where(rng.random(row_count) < 0.2, np.nan, rng.uniform(0, 50, row_count).round())
    return pd.DataFrame(columns | {"garden": garden}), pd.Series(price.round(2), name="price")


@pytest.fixture(scope="session")
def visits():
    """Six rows for each of 50 people, whose outcome is independent of their features."""
    rng, person = np.random.default_rng(1), np.arange(50).repeat(6)
    features = rng.normal(size=(50, 3))[person] + rng.normal(0, 0.01, (300, 3))
    X = pd.DataFrame(features, columns=["a", "b", "c"]).assign(patient=[f"p{n}" for n in person])
    return X, pd.Series(rng.normal(size=50)[person] + rng.normal(0, 0.05, 300), name="outcome")
