"""The examples of docs/models.md. Those with networks run where their libraries are installed."""

import pytest

from tests.docs.pages import list_code_blocks

BOOSTING, FUNCTION, SKORCH = list_code_blocks("docs/models.md", "python")


def run_example(example):
    namespace = {"__name__": "__main__"}
    exec(example.replace("replicates=10", "replicates=4, n_jobs=1"), namespace)
    return namespace["result"].table


def test_boosting_stops_before_it_overfits():
    stopped = run_example(BOOSTING)
    unstopped = run_example(
        BOOSTING.replace("lgb.early_stopping(10)", "").replace("=1000)", "=200)")
    )
    assert stopped["variance"][0] < stopped["variance"][1] < unstopped["variance"][1] / 2
    assert stopped["error"][1] < unstopped["error"][1]


def test_wider_network_has_higher_variance():
    pytest.importorskip("torch")
    narrow, wide = run_example(FUNCTION)["variance"]
    assert 0 < narrow < wide


def test_skorch_network_learns_reproducibly():
    pytest.importorskip("skorch")
    first = run_example(SKORCH)
    assert first["error"][1] < 0.15
    assert first.equals(run_example(SKORCH))
