"""The documented examples of losses and scorers give the results that the docs state."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.docs.pages import list_code_blocks

PYTHON_BLOCKS = list_code_blocks("docs/examples.md", "python")
CLAIM_COUNTS, RARE_DEFAULTS = PYTHON_BLOCKS[:3], PYTHON_BLOCKS[3:]
CLAIM_COUNTS_COMMAND, RARE_DEFAULTS_COMMAND = list_code_blocks("docs/examples.md", "sh")


@pytest.fixture(autouse=True)
def change_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run_blocks(blocks):
    namespace = {}
    exec("\n".join(blocks), namespace)
    return namespace


def test_claim_counts_example_gives_its_stated_results():
    namespace = run_blocks(CLAIM_COUNTS)
    row = namespace["result"].table.iloc[0]
    assert namespace["result"].loss.name == "poisson"
    assert row["bias2_plus_noise"] > 0.95 * row["error"]
    assert namespace["regions"].set_index("segment")["variance"].idxmax() == "islands"
    assert namespace["expected_claims"].sum() == pytest.approx(namespace["y"].sum(), rel=0.01)


def test_rare_defaults_example_gives_its_stated_results():
    namespace = run_blocks(RARE_DEFAULTS)
    strong, weak = (row for _, row in namespace["result"].table.iterrows())
    assert (namespace["y"] == "default").mean() == pytest.approx(1 / 30, abs=0.005)
    assert strong["roc_auc"] == pytest.approx(weak["roc_auc"], abs=0.01)
    assert strong["bias2_plus_noise"] > 1.1 * weak["bias2_plus_noise"]
    assert 0 <= namespace["later"].table["roc_auc"].diff()[1] < 0.03


def test_poisson_example_has_the_variance_of_two_coefficients(assert_near):
    namespace = run_blocks(list_code_blocks("docs/method.md", "python"))
    assert_near(namespace["result"].table.iloc[0], "variance", 2 / 200, 0.15)


@pytest.mark.skipif(not os.getenv("BIASVAR_FULL"), reason="a whole study; set BIASVAR_FULL=1")
@pytest.mark.parametrize(
    ("setup_block", "command", "expected_phrases"),
    [
        (CLAIM_COUNTS[0], CLAIM_COUNTS_COMMAND, ["Poisson deviance:", "By 'region'"]),
        (RARE_DEFAULTS[0], RARE_DEFAULTS_COMMAND, ["AUC: 0."]),
    ],
)
def test_example_commands_print_their_stated_results(setup_block, command, expected_phrases):
    run_blocks([setup_block])
    process = subprocess.run(
        [sys.executable, "-m", *shlex.split(command)], capture_output=True, text=True
    )
    assert process.returncode == 0, process.stderr
    assert all(phrase in " ".join(process.stdout.split()) for phrase in expected_phrases)
    assert next(Path("results/studies").glob("*/rows.csv")).read_text().startswith("line,error,")
