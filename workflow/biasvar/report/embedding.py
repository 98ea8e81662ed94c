"""Encoding of files and data for embedding in the page. The output is deterministic."""

import gzip
import json
import zipfile
from base64 import b64encode
from dataclasses import dataclass
from io import BytesIO
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import pandas as pd

from biasvar.arrays import Array
from biasvar.files import write_csv

MAX_UNZIPPED_BYTES = 40_000
MAX_DOWNLOAD_BYTES = 1_000_000
# The format's label and the media type, by file extension.
FORMATS = {
    ".csv": ("CSV", "text/csv;charset=utf-8"),
    ".ipynb": ("Jupyter", "application/x-ipynb+json"),
}
# A chart's value range is quantized in this many steps, which is finer than a screen resolves.
QUANTIZATION_STEPS = 1000


@dataclass(frozen=True)
class Download:
    """The target of a download link. `url` is None if the file is too large to embed."""

    name: str
    url: str | None
    format: str


def embed_file(file: Path, stem: str) -> Download:
    """Return `file` as a data URL, which works without JavaScript. A large CSV file is zipped."""
    content = file.read_bytes()
    format_label, media_type = FORMATS[file.suffix]
    if len(content) <= MAX_UNZIPPED_BYTES or file.suffix != ".csv":
        return Download(stem + file.suffix, _make_data_url(content, media_type), format_label)
    buffer = BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        # The default ZipInfo has a fixed timestamp.
        archive.writestr(zipfile.ZipInfo(f"{stem}.csv"), content, zipfile.ZIP_DEFLATED)
    if buffer.tell() > MAX_DOWNLOAD_BYTES:
        return Download(file.name, None, format_label)
    url = _make_data_url(buffer.getvalue(), "application/zip")
    return Download(f"{stem}.zip", url, "zipped CSV")


def embed_table(table: pd.DataFrame, stem: str) -> Download:
    """Embed the same bytes as the table's result file. `stem` is `<study>-<that file's stem>`."""
    with TemporaryDirectory() as directory:
        file = Path(directory, f"{stem.rpartition('-')[2]}.csv")
        write_csv(file, table)
        return embed_file(file, stem)


def embed_svg(file: Path) -> str:
    return _make_data_url(file.read_bytes(), "image/svg+xml")


def compress_to_base64(content: bytes) -> str:
    """Encode `content` for `decompress` in common.js. Base64 cannot close an HTML element."""
    return b64encode(gzip.compress(content, compresslevel=5, mtime=0)).decode()


def compress_json(value: Any) -> str:
    return compress_to_base64(json.dumps(value, separators=(",", ":"), allow_nan=False).encode())


def delta_encode(values: Array, scale: tuple[float, float]) -> list[Any]:
    """Quantize `values` by `scale`, `(origin, step)`, and difference them along the last axis.

    The result compresses to about one byte per value. `deltaDecode` in common.js inverts it.
    """
    origin, step = scale
    steps = np.nan_to_num((values - origin) / step)
    steps = np.clip(steps, -4 * QUANTIZATION_STEPS, 5 * QUANTIZATION_STEPS)
    return np.diff(steps.round().astype(int), prepend=0).tolist()


def _make_data_url(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"
