"""Where `biasvar table` writes. A stub replaces the workflow, and records the directory."""

import fcntl
import shutil
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

from biasvar.cli import main, table_command
from biasvar.files import write_json, write_text
from biasvar.orchestration.outputs.manifest import OutputManifest
from biasvar.orchestration.worker import client
from biasvar.study.defaults import default_study

BASE, FIRST_SUBDIRECTORY, SECOND_SUBDIRECTORY = (
    Path(),
    Path("biasvar-homes"),
    Path("biasvar-homes-2"),
)
HOMES = ("homes.csv", "--target", "price")
CONFIG = Path("config/config.yaml")


@pytest.fixture(autouse=True)
def stub_workflow(homes, monkeypatch):
    def build_report(arguments):
        write_result("report.html")
        raise SystemExit(f"Built in {Path.cwd()}")

    monkeypatch.setattr(table_command, "run_with_progress", build_report)
    monkeypatch.setattr(client, "preload_scripts", lambda *scripts: None)
    monkeypatch.setattr(default_study, "extend_sweeps", lambda plan, *_: plan)


def write_result(name):
    file = Path("results", name)
    write_text(file, "built")
    OutputManifest(Path("results")).add_entry(file)


def append_text(file, text="# mine\n"):
    Path(file).parent.mkdir(parents=True, exist_ok=True)
    with Path(file).open("a") as stream:
        stream.write(text)


def run_table(*arguments):
    return CliRunner().invoke(main, ["table", *arguments], catch_exceptions=False)


def get_directory(*arguments):
    """Return the directory in which the command starts its build."""
    output = run_table(*arguments).output
    assert "Built in " in output, output
    return Path(output.partition("Built in ")[2].strip()).relative_to(Path.cwd())


def read_files():
    return {file: file.read_bytes() for file in Path().rglob("*") if file.is_file()}


def test_the_same_study_is_updated_in_place():
    append_text("config/unrelated.toml")
    assert get_directory(*HOMES) == BASE
    Path("results/report.html").touch()
    assert "updates the earlier study" not in run_table(*HOMES).output
    assert "updates the earlier study" in run_table(*HOMES, "--seed", "2").output
    assert get_directory(str(Path("homes.csv").absolute()), "--target", "PRICE") == BASE


@pytest.mark.parametrize("base", [BASE, Path("out")])
@pytest.mark.parametrize(
    ("second", "expected"),
    [
        (("flats.csv", "--target", "price"), Path("biasvar-flats")),
        (("north/homes.csv", "--target", "price"), FIRST_SUBDIRECTORY),
        (("homes.csv", "--target", "size"), FIRST_SUBDIRECTORY),
        ((*HOMES, "--target", "size"), FIRST_SUBDIRECTORY),
    ],
)
def test_a_second_study_keeps_the_first(base, second, expected):
    Path("north").mkdir()
    for name in ("flats.csv", "north/homes.csv"):
        shutil.copy("homes.csv", name)
    out = () if base == BASE else ("--out", str(base))
    assert get_directory(*HOMES, *out) == base
    config = (base / CONFIG).read_bytes()
    assert f"goes into {base / expected}/" in " ".join(run_table(*second, *out).output.split())
    assert get_directory(*second, *out, "--seed", "2") == base / expected
    assert (base / CONFIG).read_bytes() == config
    assert get_directory(*HOMES, *out, "--seed", "2") == base


def test_each_sheet_is_a_study(homes):
    with pd.ExcelWriter("homes.xlsx") as workbook:
        homes.to_excel(workbook, sheet_name="north", index=False)
        homes[::-1].to_excel(workbook, sheet_name="south", index=False)
    sheet = ("homes.xlsx", "--target", "price", "--sheet")
    assert get_directory(*sheet, "north") == BASE
    assert get_directory(*sheet, "south") == FIRST_SUBDIRECTORY
    assert get_directory(*sheet, "south", "--seed", "2") == FIRST_SUBDIRECTORY


def test_naming_the_default_sheet_is_the_same_study(homes):
    homes.to_excel("homes.xlsx", sheet_name="north", index=False)
    assert get_directory("homes.xlsx", "--target", "price") == BASE
    notes = Path("results/data/studies/homes/table.json")
    write_json(notes, {"notes": {"file": {"sheet": "north"}}})
    OutputManifest(Path("results")).add_entry(notes)
    assert get_directory("homes.xlsx", "--target", "price", "--sheet", "north") == BASE
    assert get_directory("homes.xlsx", "--target", "price") == BASE


def test_a_study_is_found_after_the_earlier_ones_are_deleted():
    studies = [("homes.csv", "--target", target) for target in ("price", "size", "town")]
    assert [get_directory(*study) for study in studies] == [
        BASE,
        FIRST_SUBDIRECTORY,
        SECOND_SUBDIRECTORY,
    ]
    for directory in ("config", "results", FIRST_SUBDIRECTORY):
        shutil.rmtree(directory)
    assert get_directory(*studies[2]) == SECOND_SUBDIRECTORY


def test_results_from_another_config_are_kept():
    write_result("studies/wiki.sine/decomposition.csv")
    write_result("report.html")
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY


@pytest.mark.parametrize("is_built", [False, True])
@pytest.mark.parametrize("file", ["config/config.yaml", "results/report.html", "results/a/notes"])
def test_user_file_or_edit_selects_another_directory(is_built, file):
    if is_built:
        assert get_directory(*HOMES) == BASE
    append_text(file)
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY
    append_text(FIRST_SUBDIRECTORY / file)
    assert get_directory(*HOMES) == SECOND_SUBDIRECTORY


@pytest.mark.parametrize(
    ("file", "remedy"), [("results/report.html", "delete that file"), (CONFIG, "biasvar run")]
)
def test_a_damaged_file_in_an_inner_directory_is_named(file, remedy):
    assert get_directory("homes.csv", "--target", "size") == BASE
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY
    append_text(FIRST_SUBDIRECTORY / file)
    message = " ".join(run_table(*HOMES).output.split())
    assert str(FIRST_SUBDIRECTORY / file) in message
    assert remedy in message
    if file != CONFIG:
        (FIRST_SUBDIRECTORY / file).unlink()
        assert get_directory(*HOMES) == FIRST_SUBDIRECTORY


@pytest.mark.parametrize("name", ["config", "results"])
def test_file_at_a_directory_path_selects_another_directory(name):
    append_text(name)
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY


def test_a_named_directory_with_a_users_file_is_refused():
    append_text("out/config/config.yaml")
    before = read_files()
    assert "config.yaml is yours" in run_table(*HOMES, "--out", "out").stderr
    assert read_files() == before


def test_nothing_is_written_while_another_process_holds_the_lock():
    lock_file = Path(".snakemake/biasvar/lock")
    append_text(lock_file, "")
    before = read_files()
    with lock_file.open() as stream:
        fcntl.flock(stream, fcntl.LOCK_EX)
        assert "Another run is using" in run_table(*HOMES).stderr
    assert read_files() == before


def test_the_directory_is_checked_after_the_lock_is_acquired(monkeypatch):
    flock = fcntl.flock

    def write_config_then_lock(descriptor, operation):
        if not CONFIG.exists():
            append_text(CONFIG)
        flock(descriptor, operation)

    monkeypatch.setattr(fcntl, "flock", write_config_then_lock)
    assert get_directory(*HOMES) == FIRST_SUBDIRECTORY
    assert CONFIG.read_text() == "# mine\n"
