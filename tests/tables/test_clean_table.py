import pytest

from biasvar.tables import CleanTable


@pytest.mark.parametrize("target", ["city", ["price", "rooms"]])
def test_save_is_lossless_and_deterministic(read_content, homes, tmp_path, target):
    table = read_content(homes.assign(street=list("abc") * 10), target, groups="street")
    table.save(tmp_path / "first")
    loaded = CleanTable.load(tmp_path / "first")
    loaded.save(tmp_path / "second")
    assert loaded.X.equals(table.X) and loaded.y.equals(table.y)
    assert loaded.groups.equals(table.groups)
    assert (loaded.task, loaded.notes) == (table.task, table.notes)
    for file in (tmp_path / "first").iterdir():
        assert file.read_bytes() == (tmp_path / "second" / file.name).read_bytes()
