"""Decoding of everything that a report embeds."""

import gzip
import html
import io
import json
import re
import zipfile
from base64 import b64decode

from bs4 import BeautifulSoup


def parse_page(file):
    return BeautifulSoup(file.read_text("utf-8"), "html.parser")


def decompress(base64_text):
    return gzip.decompress(b64decode(base64_text)).decode()


def decode_data_url(url):
    """Return the bytes of a data URL; for a zip archive, those of its members."""
    content = b64decode(url.partition(",")[2])
    if not url.startswith("data:application/zip"):
        return content
    archive = zipfile.ZipFile(io.BytesIO(content))
    return b"".join(map(archive.read, archive.namelist()))


def decode_page(file):
    """Return the text of the markup, of each figure, of each download and of each explorer."""
    markup = file.read_text("utf-8")
    document = BeautifulSoup(markup, "html.parser")
    parts = {}
    for index, script in enumerate(document.select("script[type='application/gzip']")):
        markup = markup.replace(script.text, "")
        if script.get("id") != "plotly":
            data = json.loads(decompress(script.text))
            parts[f"explorer {index}"] = json.dumps(data, ensure_ascii=False)
    for index, tag in enumerate(document.select("[src^='data:'], a[href^='data:']")):
        url = tag.get("src") or tag["href"]
        markup = markup.replace(url, "")
        parts[tag.get("download", f"figure {index}")] = html.unescape(decode_data_url(url).decode())
    assert not re.search(r";base64,\w", markup), "the page embeds data that was not decoded"
    return parts | {"markup": html.unescape(markup)}


def extract_text(file):
    """Return the prose, the figures' labels, the downloads and the explorers' data.

    Unlike `decode_page`, this omits styles and SVG coordinates, so it can be searched for numbers.
    """
    document = parse_page(file)
    # Thousands separators are removed from the prose, where a comma never separates two numbers.
    texts = [re.sub(r"(?<=\d),(?=\d{3})", "", document.main.get_text(" "))]
    texts += [decompress(script.text) for script in document.select(".explorer script")]
    for image in document.select("img"):
        texts += re.findall(r">([^<]+)</text>", decode_data_url(image["src"]).decode())
    for link in document.select("a[href^='data:']"):
        texts.append(decode_data_url(link["href"]).decode())
    return "\n".join(texts)


def find_markers(parts, markers):
    """Return the names of the parts that contain each marker, ignoring case."""
    part_names = {
        marker: [name for name, text in parts.items() if marker.lower() in text.lower()]
        for marker in markers
    }
    return {marker: names for marker, names in part_names.items() if names}
