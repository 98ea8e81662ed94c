import sys
from pathlib import Path
from textwrap import dedent

import numpy as np
import pandas as pd
import pytest

from biasvar.config.loading import load_config
from biasvar.config.resolution import resolve_config
from biasvar.orchestration.fingerprints import library_code, user_code
from biasvar.orchestration.validation import check_studies


@pytest.fixture
def project_directory(tmp_path, monkeypatch):
    """A working directory with an empty config directory and homes.csv."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    library_code.get_file_checksum.cache_clear()
    user_code._fingerprint_module.cache_clear()
    rng = np.random.default_rng(0)
    size = rng.uniform(30, 200, 60).round(1)
    columns = {"size (m²)": size, "no": rng.normal(size=60), "1e3": rng.normal(size=60)}
    columns |= {"<b>": rng.choice(["old", "new"], 60), "sold": rng.choice([0, 1], 60)}
    pd.DataFrame(columns | {"price": 3 * size + rng.normal(size=60)}).to_csv(
        "homes.csv", index=False
    )
    Path("config").mkdir()
    return tmp_path


@pytest.fixture
def validate_config(project_directory):
    """A function that loads and checks a config, as the Snakefile does before any job."""

    def validate(text, *assignments):
        Path("config/config.yaml").write_text(dedent(text), encoding="utf-8")
        resolved = resolve_config(load_config(assignments=["sources=[]", *assignments]))
        check_studies(resolved)
        return resolved

    return validate
