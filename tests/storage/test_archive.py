"""Archives round-trip their values, and reading one executes no code from the file."""

import io
import json
import pickle
import zipfile
from contextlib import suppress
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, scale

import biasvar as bv
from biasvar.storage.archive import FORMAT, read_archive, write_archive

SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text()
VALUES = st.recursive(
    SCALARS,
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(SCALARS, inner),
)


class PickleSideEffect:
    def __reduce__(self):
        return Path.touch, (Path("ran"),)


def write_raw_archive(value, format_number=FORMAT, **arrays):
    layout = json.dumps({"format": format_number, "value": value}).encode()
    np.savez("sent.npz", layout=np.frombuffer(layout, np.uint8), **arrays)
    return "sent.npz"


def run_small_study(estimator):
    X, y = bv.generator("friedman1").sample(60)
    return bv.compare(X, y, models={"m": estimator}, replicates=3, challenger=False, n_jobs=1), X, y


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@settings(max_examples=30, derandomize=True, deadline=None)
@given(VALUES)
def test_values_round_trip(value):
    write_archive("value.npz", value)
    assert read_archive("value.npz") == value


@pytest.mark.parametrize(
    "content",
    [
        {"record": [{"class": ["subprocess", "Popen"]}, {"pairs": [["args", ["touch", "ran"]]]}]},
        {"record": [{"class": ["biasvar.files", "Path"]}, {"pairs": []}]},
        {"record": [{"class": ["biasvar.files", "write_text"]}, {"pairs": []}]},
        {"class": ["biasvar.__main__", "main"]},
        {"class": "subprocess.Popen"},
        {"array": "objects"},
    ],
)
@pytest.mark.parametrize("format_number", [2, FORMAT])
def test_an_archive_can_refer_only_to_record_types(content, format_number):
    with pytest.raises(bv.InputError, match="not a file of biasvar's results"):
        read_archive(
            write_raw_archive(content, format_number, objects=np.array([PickleSideEffect()]))
        )
    assert not Path("ran").exists()


def test_pickles_are_never_opened():
    directory = Path("results/studies/sent")
    directory.mkdir(parents=True)
    (directory / "details.pickle").write_bytes(pickle.dumps(PickleSideEffect()))
    with pytest.raises(bv.InputError, match="build it again"):
        bv.load(directory)
    (directory / "details.npz").write_bytes(pickle.dumps(PickleSideEffect()))
    with pytest.raises(bv.InputError, match="damaged"):
        bv.load(directory)
    assert not Path("ran").exists()


def test_a_newer_format_is_rejected():
    with pytest.raises(bv.InputError, match="needs a newer biasvar"):
        read_archive(write_raw_archive(None, FORMAT + 1))


def test_a_saved_study_round_trips():
    study, X, y = run_small_study((Ridge(), {"alpha": [0.1, 10.0]}))
    study.save("results/studies/mine")
    loaded = bv.load("results/studies/mine")
    pd.testing.assert_frame_equal(loaded.table, study.table)
    pd.testing.assert_frame_equal(loaded.models["m"].pointwise, study.models["m"].pointwise)
    assert loaded.answer == study.answer
    np.testing.assert_array_equal(loaded.best.fit(X, y).predict(X), study.best.fit(X, y).predict(X))


def test_save_does_not_overwrite_unrelated_files():
    Path("answer.json").write_text("mine")
    np.savez("details.npz", mine=np.arange(3))
    with pytest.raises(bv.InputError, match=r"answer\.json is not from a saved study"):
        run_small_study(Ridge())[0].save(".")
    assert Path("answer.json").read_text() == "mine"


def test_a_saved_best_estimator_names_other_code_only_if_trusted():
    study = run_small_study(make_pipeline(FunctionTransformer(scale), Ridge()))[0]
    study.save("sent")
    with pytest.raises(bv.InputError, match="trusted=True"):
        _ = bv.load("sent").best
    assert bv.load("sent", trusted=True).best[0].func is scale


def test_an_unserializable_best_estimator_is_kept_only_in_memory():
    study, X, y = run_small_study(make_pipeline(FunctionTransformer(lambda X: X), Ridge()))
    study.save("sent")
    assert study.best.fit(X, y).predict(X).shape == y.shape
    with pytest.raises(bv.InputError, match="cannot be saved as data"):
        _ = bv.load("sent").best


def list_header_offsets(content):
    """Return the offsets of the headers of the largest array, and of the zip file's end records."""
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        start = max(archive.infolist(), key=lambda member: member.file_size).header_offset
    return [*range(start, start + 200), *range(len(content) - 130, len(content))]


def test_a_flipped_bit_is_detected_or_harmless():
    # zipfile reads 4 KiB ahead, and so checks the CRC of a smaller array by itself.
    expected = np.arange(3000.0)
    write_archive("block.npz", [expected])
    content = Path("block.npz").read_bytes()
    for offset, bit in product([*list_header_offsets(content), len(content) // 2], range(8)):
        damaged = bytearray(content)
        damaged[offset] ^= 1 << bit
        Path("block.npz").unlink()  # truncating a file can wait for the disk
        Path("block.npz").write_bytes(damaged)
        with suppress(bv.InputError):
            np.testing.assert_array_equal(read_archive("block.npz")[0], expected, strict=True)


def test_a_damaged_archive_raises_an_error_with_the_remedy():
    study = run_small_study(Ridge())[0]
    study.save("saved")
    file = Path("saved/details.npz")
    content = file.read_bytes()
    truncated = [content[:size] for size in range(0, len(content), len(content) // 20)]
    for damaged in (content.replace(b"), }", b"), |", 1), *truncated):
        file.write_bytes(damaged)
        with pytest.raises(bv.InputError, match=r"is damaged.* delete it and repeat"):
            bv.load("saved")
