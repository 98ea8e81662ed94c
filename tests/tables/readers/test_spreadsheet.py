import io
import tracemalloc
import zipfile

import numpy as np
import openpyxl
import pytest

from biasvar.errors import InputError
from tests.tables.file_builders import make_ods, make_workbook, make_zip, to_rows, write_to_bytes


def test_two_sheets_with_the_target_require_the_sheet_option(read_content, homes):
    workbook = make_workbook(old=to_rows(homes[:25]), new=to_rows(homes))
    with pytest.raises(InputError, match="--sheet old"):
        read_content(workbook)
    assert len(read_content(workbook, sheet="New").y) == 30


def test_merged_xlsx_cells_fill_their_rows_and_columns(read_content, homes):
    homes.insert(2, "region", ["North", "South"] * 15)
    table = read_content(make_workbook(["B2:B4", "B5:C6", "E7:E8"], data=to_rows(homes)))
    assert table.X["city"][:5].tolist() == homes["city"][[0, 0, 0, 3, 3]].tolist()
    assert table.X["region"][2:5].tolist() == ["North", homes["city"][3], homes["city"][3]]
    assert table.y[5:8].tolist() == homes["price"][[5, 5, 7]].tolist()


def test_merged_ods_cells_fill_their_rows(read_content):
    def format_cell(text, spans=""):
        start = f'<table:table-cell office:value-type="string" {spans}>'
        return f"{start}<text:p>{text}</text:p></table:table-cell>"

    rows = [format_cell("city") + format_cell("price")]
    for row in range(30):
        city = format_cell(f"c{row // 10}", 'table:number-rows-spanned="10"')
        rows.append(("<table:covered-table-cell/>" if row % 10 else city) + format_cell(row * 3))
    assert read_content(make_ods(rows)).X["city"].tolist() == [f"c{row // 10}" for row in range(30)]


@pytest.mark.parametrize("reference", ["H900000", "XFD1048576"])
def test_distant_cell_uses_little_memory_and_keeps_line_numbers(read_content, homes, reference):
    content = make_workbook(["B4:B5"], [(reference, "x")], data=[[], [], *to_rows(homes)])
    tracemalloc.start()
    table = read_content(content)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    assert table.y.tolist() == homes["price"].tolist()
    assert table.X["city"][1] == homes["city"][0]
    assert table.lines[0] == 4
    assert table.notes["rows_left_out"][0]["lines"] == [int(reference.lstrip("HXFD"))]


def test_uncalculated_formulas_are_rejected_only_in_used_columns(read_content, homes):
    content = make_workbook(data=to_rows(homes.assign(twice="=A2*2")))
    assert list(read_content(content, drop=["twice"]).X) == ["size", "city", "rooms"]
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}

    def set_results(first, rest):
        return make_zip(
            **{
                name: xml.replace(b"<v />", first, 1).replace(b"<v />", rest)
                for name, xml in members.items()
            }
        )

    assert read_content(set_results(b"<v>3</v>", b"<v>0</v>")).X["twice"][:2].tolist() == [3, 0]
    with pytest.raises(InputError, match="never calculated"):
        read_content(set_results(b"<v>0</v>", b"<v>0</v>"))


SECONDS_BY_CASE = {
    "fractions": 61 + 0.017 * np.arange(40),
    "negative": 0.125 * np.arange(-20, 20),
    "times of day": 13 * 3600 + 0.25 * np.arange(40),
    "over 24 hours": 7200.0 * np.arange(40),
    "over 60 days": 604_800.5 * np.arange(40),
}


def make_duration_xlsx(seconds, number_format):
    workbook = openpyxl.Workbook()
    workbook.active.append(["size", "lap"])
    for index, value in enumerate(seconds):
        workbook.active.append([np.sin(index), value / 86_400])
        workbook.active.cell(index + 2, 2).number_format = number_format
    return write_to_bytes(workbook.save)


def make_duration_ods(seconds):
    def format_text_cell(text):
        return f'<table:table-cell office:value-type="string" office:string-value="{text}"/>'

    rows = [format_text_cell("size") + format_text_cell("lap")]
    for index, value in enumerate(seconds):
        minutes, remainder = divmod(abs(value), 60)
        sign = "-" if value < 0 else ""
        duration = f"{sign}PT{minutes // 60:02.0f}H{minutes % 60:02.0f}M{remainder:06.3f}S"
        rows.append(
            f'<table:table-cell office:value-type="float" office:value="{np.sin(index)}"/>'
            f'<table:table-cell office:value-type="time" office:time-value="{duration}"/>'
        )
    return make_ods(rows)


@pytest.mark.parametrize("number_format", ["[h]:mm:ss.000", "h:mm:ss", "mm:ss.000", "ods"])
@pytest.mark.parametrize("case", SECONDS_BY_CASE)
def test_duration_cells_are_exact_hours(read_content, case, number_format):
    seconds = SECONDS_BY_CASE[case]
    content = (
        make_duration_ods(seconds)
        if number_format == "ods"
        else make_duration_xlsx(seconds, number_format)
    )
    np.testing.assert_allclose(read_content(content, "lap").y * 3600, seconds, rtol=0, atol=1e-6)
