import numpy as np
import pandas as pd
import pytest

from biasvar.config.loading import parse_yaml
from biasvar.config.schema import ReaderConfig
from biasvar.errors import InputError
from biasvar.tables.study_tables import check_columns, read_tables
from tests.tables.file_builders import to_csv, to_xlsx


def test_label_is_not_mistaken_for_a_column_name(read_content, homes):
    for label in homes["city"].unique():
        with pytest.raises(InputError, match="no header"):
            read_content(to_csv(homes, header=False), label)


def to_headerless_csv(frame, **options):
    return frame.to_csv(index=False, header=False, **options)


@pytest.fixture
def mixed_frame(rng):
    """Five columns. The first row has a 5 in column 3."""
    frame = pd.DataFrame(
        {
            "column 1": rng.integers(0, 9, 60),
            "column 2": rng.choice(["red", "green", "blue"], 60),
            "column 3": rng.integers(1, 7, 60),
            "column 4": rng.choice(["A", "B"], 60),
            "column 5": rng.normal(size=60).round(3),
        }
    )
    frame.loc[0, "column 3"] = 5
    return frame


HEADERLESS_VARIANTS = {
    "csv": to_headerless_csv,
    "spaces": lambda frame: to_headerless_csv(frame, sep=" "),
    "decimal commas": lambda frame: to_headerless_csv(frame, sep=";", decimal=","),
    "trailing separators": lambda frame: to_headerless_csv(frame).replace("\n", ",\n"),
    "title": lambda frame: "Readings\n# from May, in full\n" + to_headerless_csv(frame),
    "xlsx": lambda frame: to_xlsx(frame, header=False),
}


@pytest.mark.parametrize("target", ["5", 5, "column 5"])
@pytest.mark.parametrize("variant", HEADERLESS_VARIANTS)
def test_headerless_file_has_numbered_columns(read_content, mixed_frame, variant, target):
    table = read_content(HEADERLESS_VARIANTS[variant](mixed_frame), target)
    assert table.y.tolist() == mixed_frame["column 5"].tolist()
    assert list(table.X) == list(mixed_frame)[:4]


@pytest.mark.parametrize("first_row", [[3, 1, 2], [2, 2, 3], [3, 3, 3]])
def test_headerless_file_of_integers_keeps_its_first_row(read_content, rng, first_row):
    values = np.vstack([first_row, rng.integers(1, 6, (59, 3))])
    assert (
        read_content(to_headerless_csv(pd.DataFrame(values)), "3").y.tolist()
        == values[:, 2].tolist()
    )


def test_headerless_file_of_labels_requires_a_column_number(read_content, rng):
    labels = pd.DataFrame(rng.choice(list("abc"), (60, 4))).sort_values(0)
    assert read_content(to_headerless_csv(labels), "1").y.tolist() == labels[0].tolist()
    for label in "abc":
        with pytest.raises(InputError, match=r"no header.*from 1 to 4.*--target 4"):
            read_content(to_headerless_csv(labels), label)


def test_options_name_columns_by_number(read_content, mixed_frame):
    table = read_content(
        to_headerless_csv(mixed_frame), "5", drop=["2"], categories=["column 1"], weights="3"
    )
    assert list(table.X) == ["column 1", "column 4"]
    assert table.X["column 1"].dtype == "str"
    assert table.weights.tolist() == mixed_frame["column 3"].tolist()


@pytest.mark.parametrize("target", ["price", "0", "6"])
def test_unknown_target_of_headerless_file_suggests_options(read_content, mixed_frame, target):
    with pytest.raises(InputError, match=r"no header.*--target 5.*--header 1"):
        read_content(to_headerless_csv(mixed_frame), target)


def test_headerless_file_with_a_short_row_is_rejected(read_content, mixed_frame):
    with pytest.raises(InputError, match="Line 61 has 4 cells, but most lines have 5"):
        read_content(to_headerless_csv(mixed_frame) + "1,red,2,3\n", "5")


@pytest.mark.parametrize("scale", [3, 3000])
@pytest.mark.parametrize("is_integer", [False, True])
@pytest.mark.parametrize(
    "names",
    [
        [0, 1],
        [0, 1, 2],
        list(range(100)),
        [1, 2, 3, 4, 5],
        [2020, 2021],
        [1990, 2000, 2010],
        [400.5, 402.1, 405, 406, 409, 411, 415, 420],
    ],
)
def test_numeric_header_is_detected(read_content, rng, names, is_integer, scale):
    values = rng.uniform(0, scale * 5, (60, len(names))).round(0 if is_integer else 3)
    frame = pd.DataFrame(values.astype(int) if is_integer else values, columns=map(str, names))
    target = frame.columns[-1]
    for content in (frame.to_csv(index=False), frame.to_csv(), to_xlsx(frame)):
        table = read_content(content, target, task="regression")
        assert table.y.tolist() == frame[target].tolist()
        assert list(table.X) == list(frame)[:-1]


@pytest.mark.parametrize("title", ["", "Export\n"])
@pytest.mark.parametrize("has_index", [False, True])
@pytest.mark.parametrize(
    "features",
    [["note"], ["insured"], ["region", "insured"], ["age", "insured", "urban", "retired"]],
    ids=" ".join,
)
def test_header_is_detected_when_its_names_recur_as_labels(
    read_content, rng, features, has_index, title
):
    frame = pd.DataFrame(
        {name: rng.choice([name, "other"], 90) for name in ("insured", "urban", "retired", "sick")}
    ).assign(
        note=[f"seen on ward {number} by the night staff" for number in range(90)],
        region=rng.choice(["North", "South"], 90),
        age=rng.integers(20, 90, 90),
    )
    table = read_content(title + frame[[*features, "sick"]].to_csv(index=has_index), "sick")
    assert table.y.tolist() == frame["sick"].tolist()
    assert list(table.X) == features


def test_number_above_the_column_count_is_a_name(read_content, rng):
    frame = pd.DataFrame(rng.integers(500, 9000, (60, 2)), columns=["1995", "2015"])
    frame.insert(0, "town", ["".join(rng.choice(list("abcdef"), 8)) for _ in range(60)])
    assert read_content(frame, "2015").y.tolist() == frame["2015"].tolist()


def test_one_text_cell_above_numbers_marks_a_header(read_content, rng):
    frame = pd.DataFrame(rng.integers(1, 8, (60, 5)), columns=["age", "3", "1", "4", "2"])
    assert read_content(frame, "4", task="regression").y.tolist() == frame["4"].tolist()


def test_text_in_a_column_of_mixed_codes_marks_no_header(read_content, mixed_frame):
    codes = [f"PC {number}" if number % 8 == 0 else str(7000 + number) for number in range(60)]
    content = to_headerless_csv(mixed_frame.assign(**{"column 4": codes}))
    assert read_content(content, "5", drop=["4"]).y.tolist() == mixed_frame["column 5"].tolist()


def test_ambiguous_first_row_needs_the_header_option(read_content, rng):
    values = np.vstack([[1, 2, 4, 8], rng.integers(0, 12, (59, 4))])
    content = to_headerless_csv(pd.DataFrame(values))
    with pytest.raises(InputError, match=r"unclear whether line 1.*--header 1.*--header none"):
        read_content(content, "4")
    assert read_content(content, "4", header=1).y.tolist() == values[1:, 2].tolist()
    assert read_content(content, "4", header="none").y.tolist() == values[:, 3].tolist()


@pytest.mark.parametrize("header", [0, True, "first", 99])
def test_invalid_header_option_is_rejected(read_content, homes, header):
    with pytest.raises(InputError, match=f"header .*{header}"):
        read_content(homes, header=header)


def test_typed_file_rejects_the_header_option(read_content, homes):
    with pytest.raises(InputError, match="declares its column names"):
        read_content(homes.to_parquet(), header="none")


@pytest.mark.parametrize(("text", "expected"), [("none", "none"), ("None", "none"), ("3", 3)])
def test_header_option_is_parsed_from_config(text, expected):
    document = parse_yaml(f"data: {{table: a.csv, target: 5, header: {text}}}".encode(), "config")
    assert ReaderConfig.model_validate(document["data"]).header == expected


@pytest.mark.parametrize("header", [None, "none"])
def test_headerless_test_file_is_matched_by_position(mixed_frame, tmp_path, header):
    train_path, test_path = tmp_path / "train.data", tmp_path / "test.data"
    train_path.write_text(to_headerless_csv(mixed_frame[:57]))
    test_path.write_text("|1x3 Cross validator\n" + to_headerless_csv(mixed_frame[57:]))
    paths = {"table": str(train_path), "test": str(test_path)}
    reading = ReaderConfig(**paths, target=5, drop=[2], header=header).model_dump()
    assert check_columns(reading) == list(mixed_frame)
    assert read_tables(reading)[1].y.tolist() == mixed_frame["column 5"][57:].tolist()
    test_path.write_text(to_headerless_csv(mixed_frame[57:].assign(extra=1)))
    with pytest.raises(InputError, match="has 6 columns, but the training table has 5"):
        read_tables(reading)


def test_headerless_test_file_for_named_columns_is_rejected(homes, tmp_path):
    homes.to_csv(tmp_path / "train.csv", index=False)
    (tmp_path / "test.csv").write_text(to_headerless_csv(homes))
    paths = {"table": str(tmp_path / "train.csv"), "test": str(tmp_path / "test.csv")}
    with pytest.raises(InputError, match=r"test file.*no header.*Add the training table's header"):
        read_tables(ReaderConfig(**paths, target="price").model_dump())
