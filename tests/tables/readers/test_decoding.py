import numpy as np
import pytest

from biasvar.errors import InputError
from tests.tables.file_builders import to_csv


def test_encoding_option_is_applied(read_content, homes):
    homes["city"] = ["Москва", "Тверь"] * 15
    assert read_content(to_csv(homes).encode("cp1251"), encoding="cp1251").X["city"][0] == "Москва"


@pytest.mark.parametrize("encoding", ["ascii", "utf-8", "utf-16"])
def test_trailing_nul_padding_is_ignored(read_content, homes, encoding):
    content = homes.drop(columns="city").to_csv(index=False).encode(encoding)
    assert read_content(content + bytes(1024)).y.tolist() == homes["price"].tolist()


CITIES = {
    "cp1251": ["Новгород", "Самара", "Владимир", "Ярославль"],
    "cp1250": ["Łódź", "Kraków", "Gdańsk", "Poznań"],
    "cp1252": ["München", "Köln", "Düsseldorf", "Berlin"],
    "cp1253": ["Αθήνα", "Πάτρα", "Λάρισα"],
    "gbk": ["北京", "上海", "广州", "深圳"],
    "shift_jis": ["東京", "大阪", "名古屋", "さいたま"],
    "cp949": ["서울", "부산", "대구"],
    "utf-16-le": ["Новгород", "Самара"],
    "utf-32": ["Zürich", "北京"],
    # These are also valid UTF-7 and HZ.
    "ascii": ["+AGE-", "+ZeVnLIqe-", "~{<:Ky~}"],
}


@pytest.mark.parametrize("encoding", CITIES)
def test_encoding_is_detected(read_content, homes, encoding):
    homes["city"] = np.resize(CITIES[encoding], len(homes))
    table = read_content(homes.to_csv(index=False).encode(encoding))
    assert table.X["city"].tolist() == homes["city"].tolist()


@pytest.mark.parametrize("encoding", ["cp1251", "utf-16"])
def test_json_is_decoded_like_csv(read_content, homes, encoding):
    homes["city"] = np.resize(CITIES["cp1251"], len(homes))
    content = homes.to_json(orient="records", force_ascii=False).encode(encoding)
    assert read_content(content).X["city"].tolist() == homes["city"].tolist()
    assert read_content(content, encoding=encoding).notes["file"]["encoding"] == encoding


def test_utf8_is_detected_from_a_character_on_the_last_line(read_content):
    rows = "".join(f"{index / 8},Bern,{index % 97}\n" for index in range(30_000))
    table = read_content(f"size,city,price\n{rows}1,Zürich,2\n")
    assert table.X["city"].iloc[-1] == "Zürich"
    assert table.notes["file"]["encoding"] == "utf-8"
    assert table.notes["remarks"] == []


def test_guessed_encoding_is_named_in_remarks_and_errors(read_content, homes):
    homes["city"] = np.resize(CITIES["cp1251"], len(homes))
    content = homes.to_csv(index=False).encode("cp1251")
    assert "detected as cp1251" in read_content(content).notes["remarks"][0]
    assert read_content(content, encoding="cp1251").notes["remarks"] == []
    with pytest.raises(InputError, match=r"no column 'cost'.*detected as cp1251"):
        read_content(content, "cost")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("comment_count", [0, 500])
def test_arff_is_rejected_by_name_after_any_comments(read_content, homes, encoding, comment_count):
    comments = "% price, size and other details\r\n\r\n" * comment_count
    declarations = "@RELATION homes\n@attribute size real\n@attribute price real\n@data\n"
    rows = homes[["size", "price"]].to_csv(index=False, header=False)
    with pytest.raises(InputError, match="is an ARFF file"):
        read_content((comments + declarations + rows).encode(encoding))
