"""Generation of the course notes' samples and trees in R, verified by checksum, as CSV files."""

import csv
import hashlib
import io
import math
from collections.abc import Mapping
from pathlib import Path

from biasvar.book.sources.course_notes.r.environment import make_versions_code
from biasvar.book.sources.course_notes.r.interpreter import evaluate_r
from biasvar.errors import InputError
from biasvar.files import write_json, write_text

type Cell = float | str | None
type Table = dict[str, list[Cell]]

R_SCRIPT = Path(__file__).with_suffix(".R")
# Checksums use this many decimals, because later digits may differ between math libraries.
DECIMALS = 6
CHECKSUMS = {
    "curve": "91dd8ff9f6a64e285b7a901a1fa887972b3ee4d15673aaa6774577ca4d824f91",
    "mixture": "e53696faf197602f608277f4b0dec9c776316e3f9253d49aa6160caa092ae2bd",
    "mixture-centres": "83fce28f4d64b8feef5a722543b5ec886917bc05f41a508c3a3a8a78b01de8c3",
    "bodyfat-all": "227254d74c45e7dcf36b9e44a46e052b55b8b07b7448cb70f00dcb3ca1e9cb84",
    "bodyfat": "f582e197d71f81de90a93bbd313cde1ca822ff60bc9913e0d02fe498514f9eb5",
    "trees": "20381468a8112e48a14e3ce3d3736e4207b1d3a883bf77a47cdb712efc35af6b",
    "tree-branches": "94eee7b24c9cdbfea14aa37115e0603963f925cc5792144a81c1dd7327482f04",
}


def export_tables(spec: Path, prefix: Path, files: Mapping[str, str | Path]) -> None:
    """Write each table and "versions" to its path in `files`; nothing if a checksum differs."""
    script = R_SCRIPT.read_text(encoding="utf-8")
    output = evaluate_r(
        prefix, f"{script}\nc(build_tables(), list(versions = {make_versions_code(spec)}))"
    )
    versions, bodyfat = (
        {name: text for name, (text,) in output[key].items()} for key in ("versions", "bodyfat")
    )
    tables = output["data"] | output["fits"]
    for name, expected in CHECKSUMS.items():
        if _compute_checksum(tables[name]) != expected:
            raise InputError(_describe_mismatch(name, bodyfat["source"], versions))
    for name, table in tables.items():
        write_text(files[name], _format_csv(table))
    write_json(
        files["versions"],
        {"versions": versions, "bodyfat": bodyfat | {"checksum": CHECKSUMS["bodyfat-all"]}},
    )


def _describe_mismatch(name: str, bodyfat_source: str, versions: dict[str, str]) -> str:
    if name == "bodyfat-all":
        return (
            f"{bodyfat_source} is not the published body fat table: its checksum differs. "
            "Reinstall that R package, or leave r_environment out to have an environment built."
        )
    if name.startswith("tree"):
        return (
            f"rpart {versions['rpart']} grew other trees than the course notes have: the checksum "
            "differs. Use the rpart of envs/r.yaml, by leaving r_environment out."
        )
    return (
        f"R {versions['R']} drew other numbers for {name}.csv than the course notes have: the "
        "checksum differs. Use the R version of envs/r.yaml, by leaving r_environment out."
    )


def _compute_checksum(table: Table) -> str:
    """Compute the SHA-256 of the column names and rounded values of `table`."""
    columns = (",".join([name, *map(_format_rounded, column)]) for name, column in table.items())
    return hashlib.sha256("\n".join(columns).encode()).hexdigest()


def _format_rounded(cell: Cell) -> str:
    if isinstance(cell, int | float):
        return f"{cell:.{DECIMALS}f}"
    return cell or ""


def _format_csv(table: Table) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(table)
    writer.writerows(map(_to_csv_value, row) for row in zip(*table.values(), strict=True))
    return buffer.getvalue()


def _to_csv_value(cell: Cell) -> Cell:
    """Convert an integral float to int and NaN to None; other values keep full precision."""
    if not isinstance(cell, float):
        return cell
    if math.isnan(cell):
        return None
    return int(cell) if cell.is_integer() else cell
