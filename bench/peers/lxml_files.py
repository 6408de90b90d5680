"""The least that Python can do with Word files: parse the body with lxml, and look at each element once."""

import zipfile
import zlib
from io import BytesIO

from lxml import etree
from timed_rounds import serve


def read(data: bytes) -> etree._Element:
    root = etree.fromstring(zipfile.ZipFile(BytesIO(data)).read("word/document.xml"))
    for element in root.iter():
        _ = element.tag
    return root


def write(root: etree._Element) -> bytes:
    return zlib.compress(etree.tostring(root), zlib.Z_BEST_SPEED)


serve(
    markdown=lambda data: etree.tostring(read(data), method="text", encoding="utf-8"),
    accept=lambda data: write(read(data)),
    compare=lambda old, new: write((read(old), read(new))[0]),
)
