import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from biasvar.book.sources.course_notes.r import export as course_notes
from biasvar.book.sources.course_notes.r import interpreter
from biasvar.errors import InputError
from biasvar.files import read_json


@pytest.fixture
def read_table(r_outputs):
    return lambda name: pd.read_csv(r_outputs / f"{name}.csv")


def read_csv_bytes(directory):
    return {path.relative_to(directory): path.read_bytes() for path in directory.glob("*/*.csv")}


def test_curve_samples_match_known_values(read_table):
    curve = read_table("data/curve")
    assert list(curve) == ["sample", "x", "y"]
    assert curve["sample"].tolist() == np.repeat(range(1, 11), 15).tolist()
    first = curve.groupby("sample").first().loc[[1, 10]]
    np.testing.assert_allclose(
        first, [[5.00005399, 15.25806969], [5.02735989, 1.87631758]], rtol=0, atol=1e-8
    )


def test_lm_on_the_first_sample_matches_known_values(r_outputs, evaluate_vector):
    predictions = evaluate_vector(f"""
        first <- read.csv("{r_outputs}/data/curve.csv")[1:15, ]
        sapply(c(1, 2, 5, 8), function(m) predict(lm(y ~ poly(x, m), first), list(x = 10)))""")
    np.testing.assert_allclose(
        predictions, [158.250714, 70.083499, -354.700097, 50349.848521], 1e-8
    )


def test_mixture_samples_match_known_values(read_table):
    mixture = read_table("data/mixture")
    assert list(mixture) == ["seed", "class", "x1", "x2"]
    assert mixture["class"].tolist() == np.repeat([0, 1, 0, 1], 50).tolist()
    points = mixture.set_index("seed")[["x1", "x2"]]
    np.testing.assert_allclose(
        points.groupby("seed").first().loc[[44739, 1976]],
        [[2.04166271, -1.30201576], [1.31533143, -1.34889716]],
        rtol=0,
        atol=1e-8,
    )
    span = np.ptp(points.loc[44739].to_numpy(), axis=0)
    assert [(span // step + 1).tolist() for step in (0.05, 0.1)] == [[107, 132], [54, 66]]


def test_mixture_matches_mvrnorm_up_to_signs(read_table, evaluate_vector):
    r_draws = evaluate_vector("""
        unlist(lapply(c(44739, 1976), function(seed) {
          set.seed(seed)
          centres <- c(replicate(2, t(MASS::mvrnorm(10, c(0, 0), diag(2)))))
          c(centres, replicate(2, {
            chosen <- sample(10, 50, replace = TRUE)
            c(chosen, replicate(50, MASS::mvrnorm(1, c(0, 0), diag(2) / 5)))
          }))
        }))""").reshape(2, -1)
    centers = read_table("data/mixture-centres")[["x1", "x2"]].to_numpy().reshape(2, 2, 10, 2)
    points = read_table("data/mixture")[["x1", "x2"]].to_numpy().reshape(2, 2, 50, 2)
    class_means = np.array([[[1.5, 0]], [[0, 1.5]]])
    by_class = r_draws[:, 40:].reshape(2, 2, 150)
    chosen = np.take_along_axis(centers, by_class[..., :50, None].astype(int) - 1, axis=2)
    for actual, expected in (
        (centers - class_means, r_draws[:, :40]),
        (points - chosen, by_class[..., 50:]),
    ):
        np.testing.assert_allclose(abs(actual).ravel(), abs(expected).ravel(), atol=1e-12)


def test_bodyfat_table_and_samples_match_known_values(read_table):
    full_table, samples = read_table("data/bodyfat-all"), read_table("data/bodyfat")
    assert full_table.shape == (252, 14)
    sums = full_table[["BodyFat", "Weight", "Abdomen"]].sum()
    np.testing.assert_allclose(sums, [4772.5, 45088.95, 23324.1], rtol=1e-12)
    assert list(samples) == ["seed", "row", *full_table]
    assert samples.groupby("seed")["row"].nunique().to_dict() == {474: 100, 1976: 100}
    first = samples.groupby("seed")["row"].head(5).tolist()
    assert first == [86, 109, 214, 89, 149, 123, 52, 120, 42, 100]
    np.testing.assert_array_equal(samples[list(full_table)], full_table.iloc[samples["row"] - 1])


@pytest.mark.parametrize(
    ("seed", "root_threshold", "leaf_count"), [(474, 89.4, 8), (1976, 91.85, 7)]
)
def test_tree_splits_reproduce_every_node(read_table, seed, root_threshold, leaf_count):
    nodes, branches, rows = (
        read_table(name).loc[lambda frame: frame["seed"] == seed]
        for name in ("fits/trees", "fits/tree-branches", "data/bodyfat")
    )
    assert list(nodes) == ["seed", "node", "n", "mean", "variable", "threshold"]
    assert nodes.iloc[0][["variable", "threshold"]].tolist() == [
        "Abdomen",
        pytest.approx(root_threshold),
    ]
    assert nodes[["variable", "threshold"]].isna().sum().tolist() == [leaf_count, leaf_count]
    left = branches.set_index("node")["left"]
    rows_by_node = {1: rows}
    for node in nodes.itertuples():
        node_rows = rows_by_node.pop(node.node)
        assert (len(node_rows), node_rows["BodyFat"].mean()) == (node.n, pytest.approx(node.mean))
        if node.node in left:
            goes_left = (node_rows[node.variable] < node.threshold) == (left[node.node] == "<")
            rows_by_node |= {
                2 * node.node: node_rows[goes_left],
                2 * node.node + 1: node_rows[~goes_left],
            }
    assert not rows_by_node


def test_version_record_contains_no_path(r_outputs):
    record = read_json(r_outputs / "data/r.json")
    assert set(record["versions"]) == {"R", "rpy2", "class", "faraway", "MASS", "rpart"}
    assert record["bodyfat"]["source"] == "faraway::fat"
    assert "/" not in str(record)


def test_user_configuration_does_not_change_the_output(
    r_outputs, r_spec, r_prefix, r_files, tmp_path, monkeypatch
):
    home = tmp_path / "Zoë's home"
    home.mkdir()
    (home / ".Rprofile").write_text('stop("the profile was read")\n')
    (home / ".Renviron").write_text("R_DEFAULT_PACKAGES=NULL\n")
    (home / "rpy2.py").write_text("raise SystemExit('the outer PYTHONPATH was used')\n")
    for name in ("HOME", "TMPDIR", "PYTHONPATH", "R_HOME"):
        monkeypatch.setenv(name, str(home))
    monkeypatch.setenv("LC_ALL", "de_DE.ISO-8859-1")
    interpreter.evaluate_r(
        r_prefix, f'.First <- function() q(status = 1); save(.First, file = "{home}/.RData")'
    )
    monkeypatch.chdir(home)
    course_notes.export_tables(r_spec, r_prefix, r_files(home))
    assert read_csv_bytes(home) == read_csv_bytes(r_outputs)


@pytest.mark.parametrize(
    ("original", "replacement", "message"),
    [
        ("Inversion", "Box-Muller", r"other numbers for mixture\.csv"),
        ("cp = 0.001", "cp = 0.02", "rpart .* grew other trees"),
    ],
)
def test_checksum_mismatch_is_refused(
    original, replacement, message, r_spec, r_prefix, r_files, tmp_path, monkeypatch
):
    script = shutil.copy(course_notes.R_SCRIPT, tmp_path / "other.R")
    script.write_text(script.read_text().replace(original, replacement))
    monkeypatch.setattr(course_notes, "R_SCRIPT", script)
    with pytest.raises(InputError, match=message):
        course_notes.export_tables(r_spec, r_prefix, r_files(tmp_path))
    assert not read_csv_bytes(tmp_path)


@pytest.fixture
def export_with_regclass(r_spec, r_prefix, r_files, tmp_path, monkeypatch):
    """A function that installs a stub regclass package with the table `bodyfat`, and exports."""

    def install_and_export(bodyfat):
        source, library = tmp_path / "regclass", tmp_path / "library"
        (source / "data").mkdir(parents=True)
        library.mkdir()
        (source / "DESCRIPTION").write_text("Package: regclass\nVersion: 0.1\n")
        (source / "NAMESPACE").touch()
        bodyfat.to_csv(source / "data/BODYFAT.csv", sep=";", index=False)
        variables = interpreter.build_environment_variables(r_prefix) | {"R_LIBS": str(library)}
        install = f'tools:::.install_packages(c("--no-test-load", "-l", "{library}", "{source}"))'
        subprocess.run([r_prefix / "bin/Rscript", "-e", install], env=variables, check=True)
        monkeypatch.setattr(interpreter, "build_environment_variables", lambda prefix: variables)
        course_notes.export_tables(r_spec, r_prefix, r_files(tmp_path))

    return install_and_export


def test_regclass_is_used_where_installed(export_with_regclass, read_table, r_outputs, tmp_path):
    export_with_regclass(read_table("data/bodyfat-all"))
    assert read_json(tmp_path / "data/r.json")["bodyfat"]["source"] == "regclass::BODYFAT"
    assert read_csv_bytes(tmp_path) == read_csv_bytes(r_outputs)


def test_modified_regclass_table_is_refused(export_with_regclass, read_table, tmp_path):
    modified = read_table("data/bodyfat-all")
    modified.loc[200, "Wrist"] += 0.1
    with pytest.raises(InputError, match="regclass::BODYFAT is not the published"):
        export_with_regclass(modified)
    assert not read_csv_bytes(tmp_path)
