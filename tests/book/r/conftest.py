from pathlib import Path

import numpy as np
import pytest

from biasvar.book.sources.course_notes.r.environment import provision_environment
from biasvar.book.sources.course_notes.r.export import export_tables
from biasvar.book.sources.course_notes.r.interpreter import evaluate_r
from biasvar.orchestration.course_notes import R_OUTPUTS

ROOT = Path(__file__).parents[3]


@pytest.fixture(scope="session")
def r_spec():
    return ROOT / "envs" / "r.yaml"


@pytest.fixture(scope="session")
def r_prefix(r_spec):
    return provision_environment(r_spec)


@pytest.fixture(scope="session")
def r_files():
    """A function from a directory to the R job's output paths in it, by name."""
    return lambda directory: {
        name: directory / Path(file).parts[1] / Path(file).name for name, file in R_OUTPUTS.items()
    }


@pytest.fixture(scope="session")
def r_outputs(r_spec, r_prefix, r_files, tmp_path_factory):
    """A directory with `data/` and `fits/` from one run."""
    directory = tmp_path_factory.mktemp("r")
    export_tables(r_spec, r_prefix, r_files(directory))
    return directory


@pytest.fixture(scope="session")
def evaluate_vector(r_prefix):
    """A function that evaluates R code to a numeric vector, in a new R process."""
    return lambda code: np.array(evaluate_r(r_prefix, code), dtype=float)
