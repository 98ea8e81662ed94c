import datetime
import gzip
import io
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from biasvar.errors import InputError
from biasvar.tables import limits, read_table
from biasvar.tables.grid import make_typed_grid
from biasvar.tables.readers import registry
from biasvar.tables.readers.base import BinaryFormat, TextFormat
from tests.tables.file_builders import (
    FILE_VARIANTS,
    make_workbook,
    make_zip,
    to_csv,
    to_rows,
    write_to_bytes,
)


@pytest.mark.parametrize("variant", FILE_VARIANTS)
def test_every_file_variant_gives_the_same_table(read_content, homes, variant):
    homes["price"] = homes["price"].abs()
    table = read_content(FILE_VARIANTS[variant](homes), " PRICE ")
    pd.testing.assert_frame_equal(table.X, homes.drop(columns="price"), check_exact=True)
    pd.testing.assert_series_equal(table.y, homes["price"], check_exact=True)


def test_typed_cells_are_read_from_xlsx_and_parquet(read_content, homes):
    homes["sold"] = [datetime.datetime(1970, 1, day, 12) for day in range(1, 31)]
    homes["ratio"] = [1.125, 2.375] * 15
    homes["new"] = [True, False] * 15
    for content in (make_workbook(data=to_rows(homes)), homes.to_parquet()):
        assert read_content(content).X.loc[1, ["sold", "ratio", "new"]].tolist() == [1.5, 2.375, 0]


@pytest.mark.parametrize(
    ("make_content", "message"),
    [
        (lambda frame: "", "is empty"),
        (lambda frame: ",,\n,,\n", "is empty"),
        (lambda frame: to_csv(frame[:0]), "Too few rows: 0"),
        (lambda frame: to_csv(frame[:19]), "Too few rows: 19"),
        (lambda frame: to_csv(frame, header=False), "no header"),
        (
            lambda frame: "Survey,2024,May\n" + to_csv(frame).replace("price", "prices"),
            "nearest valid choice is 'prices'",
        ),
        (lambda frame: to_csv(frame).replace("rooms", "price"), "matches columns 3 and 4"),
        (lambda frame: to_csv(frame) + "1,Bern,2,3,4\n", "Line 32 has 5 cells"),
        (lambda frame: to_csv(frame) + "1,2,3\n", "Line 32 has 3 cells"),
        (lambda frame: to_csv(frame) + '1,Bern,2,"3\n1,Bern,2,3\n', "line 32 has a quote"),
        (lambda frame: to_csv(frame[["price"]]), "no usable feature"),
        (lambda frame: to_csv(frame.assign(price=7)), "'7' in every row"),
        (lambda frame: gzip.compress(to_csv(frame).encode())[:-20], "as gzip.*damaged"),
        (lambda frame: make_zip(a=to_csv(frame), b=to_csv(frame)), "holds 2 files"),
        (lambda frame: make_zip(**{"word/document.xml": ""}), "a Word or"),
        (lambda frame: write_to_bytes(frame.to_pickle), "is a Python pickle"),
        (lambda frame: write_to_bytes(np.save, arr=np.eye(3)), "is a NumPy file"),
        (lambda frame: gzip.compress(b"X\n\0\0\0\3"), "is an R data file"),
        (lambda frame: b"$FL2@(#) SPSS DATA FILE\2", "is an SPSS file"),
        (lambda frame: "// homes\n" + frame.to_json(orient="records"), "as JSON"),
        (lambda frame: frame.to_html(), "is a web page"),
        (lambda frame: frame.to_json(), "as JSON lines.*nested object"),
        (lambda frame: bytes(range(1, 200)), "binary format"),
        (lambda frame: write_to_bytes(frame.to_feather)[:-20], "as Feather"),
        (lambda frame: write_to_bytes(frame.to_stata)[:-200], "as Stata"),
        (
            lambda frame: make_workbook(data=to_rows(frame.assign(twice="=A2*2"))),
            "'twice'.*never calculated",
        ),
        (
            lambda frame: make_workbook(data=to_rows(frame.assign(price="=A2*2"))),
            "'price'.*never calculated",
        ),
        (lambda frame: frame.to_parquet()[:-20], "damaged"),
        (lambda frame: make_workbook(data=to_rows(frame))[:-200], "cannot be opened"),
        (lambda frame: make_workbook(data=[]), "is empty"),
    ],
)
def test_invalid_file_raises_one_line_error(read_content, homes, make_content, message):
    with pytest.raises(InputError, match=message) as error:
        read_content(make_content(homes))
    assert "\n" not in str(error.value)


def test_missing_file_and_non_parquet_directory_are_rejected(tmp_path):
    (tmp_path / "homes.csv").touch()
    with pytest.raises(InputError, match=r"nearest valid choice is 'homes\.csv'"):
        read_table(tmp_path / "home.csv", "price")
    with pytest.raises(InputError, match="is a directory"):
        read_table(tmp_path, "price")


@pytest.mark.parametrize("unit", limits.MAX_SIZES)
def test_size_limits_apply_to_every_format(read_content, homes, monkeypatch, unit):
    monkeypatch.setitem(limits.MAX_SIZES, unit, 3)
    for content in (to_csv(homes), homes.to_parquet(), make_workbook(data=to_rows(homes))):
        with pytest.raises(InputError, match=f"more than 3 {unit}"):
            read_content(content)


def test_zstd_with_skippable_frames_is_decompressed(read_content, homes):
    content = homes.to_csv(index=False).encode()
    frames = [pa.compress(part, "zstd", asbytes=True) for part in (content[:300], content[300:])]
    compressed = b"".join(
        struct.pack("<III", 0x184D2A50, 4, len(frame)) + frame for frame in frames
    )
    assert read_content(compressed).y.tolist() == homes["price"].tolist()


def test_registered_binary_format_is_detected_decompressed_and_suggested(
    read_content, homes, monkeypatch
):
    def read_demo(stream, request):
        return make_typed_grid(pd.read_csv(stream, skiprows=1), "demo")

    demo_format = BinaryFormat("Demo", rb"DEMO\0", read_demo)
    monkeypatch.setattr(registry, "BINARY_FORMATS", [*registry.BINARY_FORMATS, demo_format])
    table = read_content(gzip.compress(b"DEMO\0\n" + to_csv(homes).encode()))
    assert table.notes["file"]["format"] == "demo"
    assert table.y.tolist() == homes["price"].tolist()
    with pytest.raises(InputError, match="cannot be opened as Demo"):
        read_content(b"DEMO\0\n")
    with pytest.raises(InputError, match="Stata or Demo"):
        read_content(b"%PDF-")


def test_registered_text_format_takes_precedence_over_unsupported_signatures(
    read_content, homes, monkeypatch
):
    def read_arff(text, request):
        return make_typed_grid(pd.read_csv(io.StringIO(text), comment="@"), "arff")

    arff_format = TextFormat("ARFF", "@relation", read_arff)
    monkeypatch.setattr(registry, "TEXT_FORMATS", [*registry.TEXT_FORMATS, arff_format])
    table = read_content(("@relation homes\n" + to_csv(homes)).encode("utf-16"))
    assert table.X["city"].tolist() == homes["city"].tolist()


@pytest.mark.parametrize("variant", ["csv", "gzip", "json lines", "parquet"])
def test_sheet_option_is_rejected_for_formats_without_sheets(read_content, homes, variant):
    with pytest.raises(InputError, match="has no sheets"):
        read_content(FILE_VARIANTS[variant](homes), sheet="data")


def test_nested_archive_is_rejected(read_content, homes):
    with pytest.raises(InputError, match="an archive inside an archive"):
        read_content(gzip.compress(FILE_VARIANTS["zip"](homes)))
