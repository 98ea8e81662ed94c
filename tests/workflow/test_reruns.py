"""An edit reruns exactly the jobs that it affects, and gives the results of a clean build."""

import os
import shutil

import pandas as pd
import pytest

from tests.workflow.builds import IS_FULL_RUN, Project, mark_slow

REPORT_JOBS = {"Writing provenance.json", "Writing the report"}
CLAIMS_JOBS = {"Writing claims.csv"}


def list_figure_jobs(*studies):
    return {f"Drawing the figures of {study}" for study in studies} | REPORT_JOBS


def list_merge_jobs(*studies):
    return {f"Decomposing {study}" for study in studies} | list_figure_jobs(*studies)


def list_fit_jobs(study, *models, blocks=1):
    fit_jobs = {
        f"Fitting {model} in {study}, block {block}" for model in models for block in range(blocks)
    }
    return fit_jobs | list_merge_jobs(study)


WAVE_JOBS = list_fit_jobs("wave", "shrunk", blocks=2)
FORECAST_JOBS = {"Forecasting in homes"}
HOMES_JOBS = (
    list_fit_jobs("homes", "knn", "ridge") | FORECAST_JOBS | {"Fitting the challenger in homes"}
)
READING_JOBS = {"Reading the table of homes"}


def set_option(dotted_key, value):
    return lambda project: project.set_option(dotted_key, value)


def replace_text(name, old, new):
    """The edit keeps the file's modification time, as restoring a backup would."""

    def edit(project):
        file = project.directory / name
        stat, text = file.stat(), file.read_text()
        assert old in text
        file.write_text(text.replace(old, new, 1))
        os.utime(file, ns=(stat.st_atime_ns, stat.st_mtime_ns))

    return edit


def append_to_code(name, text="EDITED = True\n"):
    def edit(project):
        file = project.copy_checkout(project.directory.with_name("checkout")) / "workflow" / name
        file.write_text(file.read_text() + text)

    return edit


def upgrade_library(library):
    def edit(project):
        metadata_file = project.directory.with_name("site") / f"{library}-999.dist-info/METADATA"
        metadata_file.parent.mkdir(parents=True)
        metadata_file.write_text(f"Metadata-Version: 2.1\nName: {library}\nVersion: 999\n")
        project.environment["PYTHONPATH"] = str(metadata_file.parents[1])

    return edit


def swap_two_values(project):
    project.set_option("studies.wave.data.noise", 0.5)
    project.set_option("studies.wave.data.tilt", 0.2)


def add_study(project):
    project.set_option("studies.again", project.config["studies"]["wave"])


def delete_state_and_edit(project):
    shutil.rmtree(project.directory / ".snakemake")
    swap_two_values(project)


LINEAR_MODEL = {"estimator": "sklearn.linear_model.LinearRegression"}
EDITS = {
    "one model": (
        set_option("studies.homes.models.knn.sweep.n_neighbors", [1, 3]),
        list_fit_jobs("homes", "knn") | FORECAST_JOBS,
    ),
    "add a model": (
        set_option("studies.homes.models.line", LINEAR_MODEL),
        list_fit_jobs("homes", "line") | FORECAST_JOBS,
    ),
    "remove a model": (
        set_option("studies.homes.models.knn", None),
        list_merge_jobs("homes") | FORECAST_JOBS,
    ),
    "add a study": (add_study, list_fit_jobs("again", "shrunk", blocks=2)),
    "remove a study": (set_option("studies.wave", None), REPORT_JOBS),
    "style": (set_option("style.font_size", 12), list_figure_jobs("homes", "wave")),
    "table": (replace_text("my homes.csv", "price\n", "price\n9,9,9\n"), READING_JOBS | HOMES_JOBS),
    "estimator module": (replace_text("estimators.py", "np.mean(y)", "np.median(y)"), WAVE_JOBS),
    "a module that the generator imports": (replace_text("shapes.py", "1", "20"), WAVE_JOBS),
    "two values swapped": (swap_two_values, WAVE_JOBS),
}
SLOW_EDITS = {
    "seed": (set_option("seed", 2), HOMES_JOBS | WAVE_JOBS),
    "title": (set_option("studies.wave.title", "A wave"), REPORT_JOBS),
    "goal": (set_option("studies.homes.goal", 1), list_merge_jobs("homes")),
    "fewer blocks": (
        set_option("studies.wave.replicates_per_job", 10),
        list_fit_jobs("wave", "shrunk"),
    ),
    "generator module": (replace_text("waves.py", "3 * X", "4.5 * X"), WAVE_JOBS),
    "engine": (append_to_code("biasvar/metrics/moments.py"), HOMES_JOBS | WAVE_JOBS | CLAIMS_JOBS),
    "solver": (append_to_code("biasvar/sweeps/solvers/linear/ridge.py"), HOMES_JOBS | WAVE_JOBS),
    "reader": (append_to_code("biasvar/tables/readers/spreadsheet.py"), READING_JOBS | HOMES_JOBS),
    "decomposition": (append_to_code("scripts/decompose.py"), list_merge_jobs("homes", "wave")),
    "plot style": (append_to_code("biasvar/plots/style.py"), list_figure_jobs("homes", "wave")),
    "report": (append_to_code("biasvar/book/page.py"), {"Writing the report"}),
    "scikit-learn": (upgrade_library("scikit_learn"), HOMES_JOBS | WAVE_JOBS | CLAIMS_JOBS),
    "numpy": (upgrade_library("numpy"), READING_JOBS | HOMES_JOBS | WAVE_JOBS | CLAIMS_JOBS),
    "matplotlib": (upgrade_library("matplotlib"), list_figure_jobs("homes", "wave")),
    "plotly": (upgrade_library("plotly"), REPORT_JOBS),
    "deleted table": (
        lambda project: (project.results / "studies/wave/diagnosis.csv").unlink(),
        list_merge_jobs("wave"),
    ),
    "lost state": (delete_state_and_edit, READING_JOBS | HOMES_JOBS | WAVE_JOBS | CLAIMS_JOBS),
}


def build_from_scratch(project):
    directory = project.directory.with_name("clean")
    shutil.copytree(
        project.directory, directory, ignore=shutil.ignore_patterns("results", "__pycache__")
    )
    shutil.rmtree(directory / ".snakemake/metadata")
    clean = Project(directory, project.checkout, project.environment)
    clean.run()
    return clean


@pytest.mark.parametrize("name", EDITS | SLOW_EDITS)
def test_edit_reruns_only_affected_jobs(name, project):
    edit, expected = (EDITS | SLOW_EDITS)[name]
    before = project.hash_published_outputs()
    edit(project)
    if name in SLOW_EDITS and not IS_FULL_RUN:
        assert project.list_pending_jobs() == expected
        return
    assert project.run_jobs() == expected
    assert project.hash_published_outputs() == build_from_scratch(project).hash_published_outputs()
    assert name in SLOW_EDITS or project.hash_published_outputs() != before


def reverse_keys(value):
    if not isinstance(value, dict):
        return value
    return {key: reverse_keys(value[key]) for key in reversed(value)}


def test_comments_key_order_and_touch_rerun_nothing(project, tmp_path):
    checkout = project.copy_checkout(tmp_path / "checkout")
    project.write_config(reverse_keys(project.config))
    checkout_files = [*checkout.rglob("*.py"), *checkout.rglob("*.yaml"), *checkout.rglob("*.smk")]
    for file in [
        *checkout_files,
        *project.directory.glob("*.py"),
        project.directory / "config/config.yaml",
    ]:
        file.write_text(f"# A comment\n\n{file.read_text()}")
    (project.directory / "my homes.csv").touch()
    assert "Nothing to be done" in project.run()


def test_deleted_report_reruns_only_its_rule(project, reference_build):
    (project.results / "report.html").unlink()
    assert project.run_jobs() == {"Writing the report"}
    assert project.hash_outputs() == reference_build.hash_outputs()


def test_a_dry_run_of_another_config_changes_nothing(project):
    before = project.hash_outputs()
    assert project.list_pending_jobs("--config", "seed=2") == HOMES_JOBS | WAVE_JOBS
    assert project.hash_outputs() == before
    assert "Nothing to be done" in project.run()


def test_disabling_and_enabling_a_study_refits_nothing(project):
    config, before = project.config, project.hash_outputs()
    project.set_option("studies.homes", None)
    project.run()
    assert not [name for name in project.hash_published_outputs() if "homes" in name]
    assert "my homes.csv" not in (project.results / "report.html").read_text()
    assert project.write_config(config).run_jobs() == list_merge_jobs("homes")
    assert project.hash_outputs() == before


@pytest.mark.parametrize(
    "targets", [[], mark_slow(["results/fits/studies/wave/shrunk/block-0.npz"])]
)
def test_touch_does_not_mark_outdated_jobs_as_current(project, targets):
    project.set_option("studies.wave.replicates_per_job", 10)
    project.set_option("studies.wave.data.n_train", 30)
    if targets:
        project.run(*targets, "--target-files-omit-workdir-adjustment")
    project.run("--touch")
    jobs = project.run_jobs()
    assert not [job for job in jobs if "homes" in job]
    assert set(pd.read_csv(project.results / "studies/wave/decomposition.csv")["n_train"]) == {30}


def test_touch_updates_timestamps_of_current_results(project):
    for file in (project.directory / ".snakemake/biasvar/jobs").iterdir():
        file.touch()
    shutil.rmtree(project.directory / ".snakemake/metadata")
    project.run("--touch")
    assert "Nothing to be done" in project.run()


NOTES_PACKAGE = "biasvar/book/sources/course_notes"
SOURCE_EDITS = {
    "caption": (
        append_to_code(f"{NOTES_PACKAGE}/figures_curves.py"),
        list_figure_jobs("course-notes"),
    ),
    "claim": (append_to_code(f"{NOTES_PACKAGE}/claims.py"), CLAIMS_JOBS | REPORT_JOBS),
    "chapter": (append_to_code(f"{NOTES_PACKAGE}/chapter.md", "More.\n"), {"Writing the report"}),
    "lesson": (
        append_to_code("biasvar/book/lesson_fits.py"),
        {"Fitting the opening lesson"} | REPORT_JOBS,
    ),
    "one study": (
        set_option("reproductions.course-notes.coin.replicates", 40),
        list_fit_jobs("course-notes.coin", "knn") - list_figure_jobs("course-notes.coin")
        | list_figure_jobs("course-notes")
        | CLAIMS_JOBS,
    ),
}


@pytest.mark.parametrize("name", SOURCE_EDITS)
def test_source_edit_reruns_only_affected_jobs(name, notes_project):
    edit, expected = SOURCE_EDITS[name]
    edit(notes_project)
    assert notes_project.list_pending_jobs() == expected


def test_renamed_figure_removes_its_stale_files(notes_project, tmp_path):
    checkout = notes_project.copy_checkout(tmp_path / "checkout")
    file = checkout / "workflow" / NOTES_PACKAGE / "figures_mixture.py"
    file.write_text(file.read_text().replace('"1nn-first"', '"renamed"'))
    directory = notes_project.results / "figures/course-notes"
    assert len(list(directory.glob("1nn-first.*"))) == 3
    notes_project.run("figures_course_notes")
    assert [len(list(directory.glob(f"{name}.*"))) for name in ("1nn-first", "renamed")] == [0, 3]


def test_a_source_is_removed_and_added_without_refits(notes_project):
    before = notes_project.hash_outputs()
    studies = [directory.name for directory in (notes_project.results / "studies").iterdir()]
    notes_project.set_option("sources", [])
    assert notes_project.run_jobs() == CLAIMS_JOBS | REPORT_JOBS
    remaining = {
        name: checksum
        for name, checksum in notes_project.hash_published_outputs().items()
        if "/tree" not in name  # R's outputs are kept
    }
    assert remaining == build_from_scratch(notes_project).hash_published_outputs()
    notes_project.set_option("sources", ["course-notes"])
    decompose_jobs = {f"Decomposing {study}" for study in studies}
    source_jobs = {"Fitting the course notes' models to R's samples"}
    source_jobs |= {"Writing the notebook of course-notes"}
    assert (
        notes_project.run_jobs()
        == decompose_jobs | source_jobs | CLAIMS_JOBS | list_figure_jobs("course-notes")
    )
    assert notes_project.hash_outputs() == before
