"""Decoding a file's bytes to text."""

import chardet

from biasvar.errors import InputError
from biasvar.tables.messages import format_option


def decode_text(file_name: str, content: bytes, encoding: str | None) -> tuple[str, str]:
    """Return `(text, encoding)`. The encoding is detected if `encoding` is None."""
    if encoding is None:
        encoding = chardet.detect(
            content,
            # The first non-ASCII byte may be on the last line.
            max_bytes=max(1, len(content)),
            # The other eras add wrong candidates, such as UTF-7 for some ASCII files.
            encoding_era=chardet.EncodingEra.MODERN_WEB,
            prefer_superset=False,
            compat_names=False,
        )["encoding"]
    if encoding is None:
        raise InputError(
            f"{file_name!r} is in a binary format, which cannot be read. Save the table as CSV or, "
            f"if it is text, name its encoding, as in {format_option('encoding', 'utf-16-le')}."
        )
    try:
        text = content.decode(encoding)
    except (LookupError, UnicodeError) as error:
        raise InputError(f"{file_name!r} cannot be read as {encoding!r}: {error}.") from error
    return text.replace("\ufeff", "").replace("\0", ""), encoding


def describe_detected_encoding(source: dict[str, str], requested_encoding: str | None) -> str:
    """Return a remark on the encoding in `source` if it is a statistical guess, or else ""."""
    encoding = source.get("encoding", "utf-8")
    if requested_encoding is not None or encoding.startswith(("ascii", "utf")):
        return ""
    return (
        f"The file is not UTF-8, and its encoding was detected as {encoding}. If characters are "
        f"wrong, name the encoding, as in {format_option('encoding', 'cp1252')} for Western "
        "European text."
    )
