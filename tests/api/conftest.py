import numpy as np
import pandas as pd
import pytest

import biasvar as bv


@pytest.fixture
def arrays():
    return bv.generator("friedman1").sample(80)


@pytest.fixture
def homes():
    """Float, nullable integer, categorical and text features, with a non-unique index."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "area": rng.uniform(30, 200, 90),
            "rooms": pd.array(rng.integers(1, 6, 90), dtype="Int64"),
            "town": pd.Categorical(rng.choice(["Ayr", "Ely", "Rye"], 90)),
            "note": rng.choice(["sea view", "no view"], 90),
        },
        index=rng.permutation(90) // 2,
    )
    return X, 2 * X["area"] + 100 * (X["town"] == "Ely") + rng.normal(size=90)
