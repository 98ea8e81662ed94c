from dataclasses import dataclass

import pytest

from biasvar.storage.archive import read_archive, write_archive
from biasvar.storage.records import Record


@dataclass
class Point(Record, tag="test/point"):
    x: float


def test_an_archive_names_neither_the_module_nor_the_class(tmp_path):
    write_archive(tmp_path / "point.npz", Point(1.5))
    content = (tmp_path / "point.npz").read_bytes()
    assert b"Point" not in content
    assert b"test_records" not in content
    assert read_archive(tmp_path / "point.npz") == Point(1.5)


def test_a_subclass_does_not_inherit_the_tag(tmp_path):
    class LabeledPoint(Point):
        pass

    with pytest.raises(TypeError, match="LabeledPoint cannot be stored"):
        write_archive(tmp_path / "point.npz", LabeledPoint(1.5))


def test_a_duplicate_tag_is_rejected():
    with pytest.raises(TypeError, match="both have the tag 'test/point'"):

        class Vector(Record, tag="test/point"):
            pass
