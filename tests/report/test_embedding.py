"""Download links for embedded tables."""

import io
import zipfile
from base64 import b64decode

import numpy as np

from biasvar.report.embedding import embed_file
from biasvar.report.rendering import render_macro


def test_large_table_is_zipped_completely(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text("a,b\n" + "1,2\n" * 50_000)
    download = embed_file(file, "terms")
    archive = zipfile.ZipFile(io.BytesIO(b64decode(download.url.partition(",")[2])))
    assert archive.read("terms.csv") == file.read_bytes()
    assert len(download.url) < 2_000


def test_oversized_table_is_named_without_its_directory_and_not_embedded(tmp_path):
    file = tmp_path / "table.csv"
    file.write_text(np.random.default_rng(0).bytes(1_100_000).hex())
    html = render_macro("download_link", embed_file(file, "terms"), "Terms")
    assert "table.csv" in html
    assert "href" not in html
    assert tmp_path.name not in html
