"""Removes metadata from pictures (author, camera, location, captions, previews) and charts (the workbook)."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from lxml import etree

from chambers_word.markup.wml import Element, W, remove

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNKS = frozenset(b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB sBIT bKGD pHYs".split())
_JPEG_METADATA = frozenset({*range(0xE0, 0xF0), 0xFE}) - {0xEE}
"""Comments and application segments, except Adobe's, which says how the colours are stored."""
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_GIF_FRAME_CONTROL = 0xF9
_EMF_END, _EMF_COMMENT = 14, 70
_WMF_PLACEABLE = b"\xd7\xcd\xc6\x9a"

CHART_PARTS = frozenset({
    "chart", "chartUserShapes", "themeOverride",
    "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors",
})  # fmt: skip
"""The kinds of part that charts and diagrams are drawn from."""

_CHART_METADATA = ("externalData", "pivotSource", "printSettings", "extLst", "hlinkClick", "hlinkHover")


class Picture(NamedTuple):
    extension: str
    content_type: str
    data: bytes


def scrub_picture(data: bytes) -> Picture | None:
    """Returns `None` if the picture is damaged, or in a format whose metadata cannot be removed."""
    formats: list[tuple[bool, str, str, Callable[[bytes], bytes]]] = [
        (data.startswith(_PNG), "png", "image/png", _scrub_png),
        (data.startswith(b"\xff\xd8"), "jpeg", "image/jpeg", _scrub_jpeg),
        (data.startswith(b"GIF8"), "gif", "image/gif", _scrub_gif),
        (data[40:44] == b" EMF", "emf", "image/x-emf", _scrub_emf),
        (data.startswith((_WMF_PLACEABLE, b"\x01\x00\x09\x00")), "wmf", "image/x-wmf", bytes),
        (data.startswith(b"BM"), "bmp", "image/bmp", bytes),
    ]
    try:
        found = (Picture(name, kind, scrub(data)) for matches, name, kind, scrub in formats if matches)
        return next(found, None)
    except (struct.error, IndexError, ValueError):
        return None


def _scrub_png(data: bytes) -> bytes:
    kept, position, kind = [_PNG], len(_PNG), b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">L4s", data, position)
        if kind in _PNG_CHUNKS:
            kept.append(data[position : position + size + 12])
        position += size + 12
    return b"".join(kept)


def _scrub_jpeg(data: bytes) -> bytes:
    kept, position, in_scan = [data[:2]], 2, False
    while marker := _JPEG_MARKER.search(data, position):
        if in_scan:
            kept.append(data[position : marker.start()])
        if marker[0] == b"\xff\xd9":
            return b"".join([*kept, marker[0]])
        position = marker.end() + struct.unpack_from(">H", data, marker.end())[0]
        if marker[0][1] not in _JPEG_METADATA:
            kept.append(data[marker.start() : position])
        in_scan = marker[0] == b"\xff\xda"
    raise ValueError("The picture has no end.")


def _scrub_gif(data: bytes) -> bytes:
    def palette(flags: int) -> int:
        return 3 << ((flags & 7) + 1) if flags & 0x80 else 0

    position = 13 + palette(data[10])
    kept = [data[:position]]
    while data[position] != ord(";"):
        start, is_frame = position, data[position] == ord(",")
        position += 11 + palette(data[position + 9]) if is_frame else 2
        while data[position]:
            position += data[position] + 1
        position += 1
        if is_frame or data[start + 1] == _GIF_FRAME_CONTROL:
            kept.append(data[start:position])
    return b"".join([*kept, b";"])


def _scrub_emf(data: bytes) -> bytes:
    """Blanks the description and the comments, which can hold a whole PDF. EMF+ comments draw, so stay."""
    result = bytearray(data)

    def blank(start: int, end: int) -> None:
        result[start:end] = bytes(len(result[start:end]))

    characters, offset = struct.unpack_from("<2L", data, 60)
    blank(offset, offset + 2 * characters)
    position = kind = 0
    while kind != _EMF_END:
        kind, size = struct.unpack_from("<2L", data, position)
        if size < 8:
            raise ValueError("The record is shorter than its own header.")
        if kind == _EMF_COMMENT and data[position + 12 : position + 16] != b"EMF+":
            blank(position + 12, position + size)
        position += size
    return bytes(result[:position])


def scrub_chart(root: Element) -> Element:
    """A chart caches its values, so it can be drawn without its workbook."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for element in list(root.iter(*(f"{{*}}{tag}" for tag in _CHART_METADATA))):
        remove(element)
    # A formula names the workbook and its sheets.
    for formula in root.iter("{*}f"):
        formula.text = "Sheet1!" + (formula.text or "").rpartition("!")[2].rstrip(")")
    return root


def remove_picture(inner: Element) -> None:
    """Removes the whole drawing that contains this element."""
    remove(next(inner.iterancestors(W + "drawing", W + "pict", W + "object"), inner))
