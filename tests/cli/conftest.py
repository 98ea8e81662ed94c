import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def homes(tmp_path, monkeypatch):
    """A table, saved as homes.csv in an otherwise empty working directory."""
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.uniform(30, 200, 80), "town": rng.choice(["a", "b"], 80)})
    frame["price"] = 3 * frame["size"] + rng.normal(0, 20, 80)
    frame.to_csv("homes.csv", index=False)
    return frame
