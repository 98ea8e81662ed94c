"""Functions that serialize a DataFrame in each file format and layout."""

import bz2
import gzip
import io
import lzma
import zipfile

import openpyxl
import pyarrow as pa


def to_csv(frame, **options):
    return frame.to_csv(index=False, **options)


def write_to_bytes(write, **options):
    """Return what `write` writes to the stream that is its first argument."""
    stream = io.BytesIO()
    write(stream, **options)
    return stream.getvalue()


def make_zip(**members):
    def write(stream):
        with zipfile.ZipFile(stream, "w") as archive:
            for name, content in members.items():
                archive.writestr(name, content)

    return write_to_bytes(write)


def make_workbook(merged=(), cells=(), **sheets):
    """Return an xlsx file. The ranges `merged` and the `cells` go on the last of `sheets`."""
    workbook = openpyxl.Workbook()
    workbook.remove(workbook.active)
    for name, rows in sheets.items():
        sheet = workbook.create_sheet(name)
        for row in rows:
            sheet.append(row)
    for cell_range in merged:
        sheet.merge_cells(cell_range)
    for reference, value in cells:
        sheet[reference] = value
    return write_to_bytes(workbook.save)


def to_rows(frame):
    return [list(frame.columns), *frame.astype(object).fillna("#DIV/0!").to_numpy().tolist()]


def format_summary_row(frame, statistic):
    rooms, price = frame[["rooms", "price"]].agg(statistic)
    return f"{statistic},all,{rooms:.1f},{price:.0f}\n"


FILE_VARIANTS = {
    "csv": to_csv,
    "tsv": lambda frame: to_csv(frame, sep="\t"),
    "spaces": lambda frame: to_csv(frame, sep=" ", na_rep="NA"),
    "decimal commas": lambda frame: to_csv(frame, sep=";", decimal=","),
    "quoted decimal commas": lambda frame: to_csv(frame, decimal=","),
    "thousands": lambda frame: to_csv(frame, float_format="{:,.2f}".format),
    "bom": lambda frame: to_csv(frame).encode("utf-8-sig"),
    "utf-16": lambda frame: to_csv(frame, sep="\t").encode("utf-16"),
    "windows": lambda frame: to_csv(frame, lineterminator="\r\n").encode("cp1252"),
    "old mac": lambda frame: to_csv(frame, lineterminator="\r"),
    "title": lambda frame: "Homes by price\nTarget,price\n\n" + to_csv(frame),
    "sep line": lambda frame: "sep=;\n" + to_csv(frame, sep=";"),
    "declared separator": lambda frame: "sep=^\r\n" + to_csv(frame, sep="^"),
    "spaces and tabs": lambda frame: to_csv(frame, sep=" ", na_rep="?").replace(".0 ", ".0 \t"),
    "three headers": lambda frame: to_csv(frame).replace(
        "price\n", "price\nArea,Where?,Rooms,Paid\n{a},{b},{c},{d}\n"
    ),
    "mean and sum": lambda frame: (
        to_csv(frame) + format_summary_row(frame, "mean") + format_summary_row(frame, "sum")
    ),
    "gzip": lambda frame: gzip.compress(to_csv(frame).encode()),
    "bzip2": lambda frame: bz2.compress(to_csv(frame, sep="\t").encode()),
    "xz": lambda frame: lzma.compress(frame.to_json(orient="records", lines=True).encode()),
    "zstd": lambda frame: pa.compress(to_csv(frame).encode(), "zstd", asbytes=True),
    "zip": lambda frame: make_zip(**{"a/homes.csv": to_csv(frame), "__MACOSX/a/._homes.csv": ""}),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True),
    "json records": lambda frame: frame.to_json(orient="records", indent=2),
    "feather": lambda frame: write_to_bytes(frame.to_feather),
    "stata": lambda frame: write_to_bytes(frame.to_stata, write_index=False, version=118),
    "old stata with labels": lambda frame: write_to_bytes(
        frame.astype({"city": "category"}).to_stata, version=114
    ),
    "xlsx with a merged title": lambda frame: make_workbook(
        ["A1:D2", "A34:D34"], data=[["Homes"], [], *to_rows(frame), ["Source: a survey"]]
    ),
    "xlsx with a sum never calculated": lambda frame: make_workbook(
        data=[*to_rows(frame), ["Total", None, None, "=SUM(D2:D31)"]]
    ),
    "footer": lambda frame: to_csv(frame) + "\nTotal,,9,9\nSource: a survey, second wave\n",
    "unlabelled total": lambda frame: to_csv(frame) + f",,,{frame.price.sum()}\n",
    "empty rows and columns": lambda frame: to_csv(frame).replace("\n", ",,\n,,,,,\n"),
    "units": lambda frame: to_csv(frame).replace("price\n", "price\nm²,,count,EUR\n"),
    "joined files": lambda frame: to_csv(frame[:10]) + to_csv(frame[10:]),
    "subtotals": lambda frame: (
        to_csv(frame[:9]) + "8,Bern Total,,9\n" + to_csv(frame[9:], header=False)
    ),
    "row names": lambda frame: frame.to_csv(sep=" ", index_label=False, na_rep="NA"),
    "index": lambda frame: frame.to_csv(),
    "parquet": lambda frame: frame.to_parquet(),
    "parquet with an index": lambda frame: frame.set_axis(frame.index**2).to_parquet(),
    "xlsx": lambda frame: make_workbook(
        about=[["price", "in euros"]], data=[["Homes"], [], *to_rows(frame)]
    ),
    "xlsx text": lambda frame: make_workbook(
        data=to_rows(
            frame.assign(
                price=[
                    *frame.price[:9],
                    *(f"{price}".replace(".", ",") for price in frame.price[9:]),
                ]
            )
        )
    ),
}


def to_xlsx(frame, **options):
    return write_to_bytes(frame.to_excel, index=False, **options)


def make_ods(rows):
    """Return an ods file of one sheet. Each of `rows` is the XML of that row's cells."""
    namespaces = " ".join(
        f'xmlns:{name}="urn:oasis:names:tc:opendocument:xmlns:{name}:1.0"'
        for name in ("office", "table", "text")
    )
    body = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    sheet = f'<table:table table:name="a">{body}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content {namespaces}>{sheet}</office:document-content>",
    }
    return make_zip(**members)
