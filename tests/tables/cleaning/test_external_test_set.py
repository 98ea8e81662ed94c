import numpy as np
import pytest

from biasvar.errors import InputError
from biasvar.tables import CleanTable, from_test_frame


def test_labels_take_the_training_spellings(read_with_column, read_test_with_column, homes):
    table = read_with_column([">40K", "<=40K"], target="extra")
    assert read_test_with_column([">40K.", "<=40K."], table).y.tolist() == [">40K", "<=40K"]
    assert from_test_frame(homes[:2], [" >40K.", "<=40K."], table).y.tolist() == [">40K", "<=40K"]
    table = read_with_column(["New York", "AA", "Aa"])
    assert read_test_with_column(["new  york.", "aa"], table).X["extra"].tolist() == [
        "New York",
        "aa",
    ]


@pytest.mark.parametrize(
    ("training_cells", "test_cells", "expected"),
    [
        (["13/01/1970", "14/02/1970"], ["01/02/1970", "02/02/1970"], [31, 32]),
        (["13/01/1970", "14/02/1970"], ["01/14/1970", "02/01/1970"], [13, 31]),
        (["01/13/50", "01/13/98"], ["01/01/28", "01/02/70"], [-15341, 1]),
        (["Jan-70", "Feb-99"], ["Jan-05", "Jan-06"], [12784, 13149]),
        (["1,5", "2,25"], ["1,250", "1.250"], [1.25, 1250]),
        (["1:08:51", "58:31"], ["45:00", "15:00"], [0.75, 0.25]),
        (["18.00.00", "19.30.00"], ["10.12.36", "11.06.36"], [10.21, 11.11]),
    ],
)
def test_cells_are_parsed_with_the_training_formats(
    read_with_column, read_test_with_column, tmp_path, training_cells, test_cells, expected
):
    read_with_column(training_cells).save(tmp_path)
    test = read_test_with_column(test_cells, CleanTable.load(tmp_path))
    np.testing.assert_allclose(test.X["extra"], expected)


@pytest.mark.parametrize(
    ("training_cells", "test_cells"),
    [
        (["5 kg", "6 kg"], ["500 g", "600 g"]),
        (["5%", "6%"], ["5", "6"]),
        (["5", "6"], ["5k", "6k"]),
    ],
)
def test_other_unit_is_rejected(
    read_with_column, read_test_with_column, training_cells, test_cells
):
    table = read_with_column(training_cells)
    with pytest.raises(InputError, match="line 2, where the training table has numbers"):
        read_test_with_column(test_cells, table)
