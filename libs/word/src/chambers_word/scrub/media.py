"""A picture without what its file says about it: author, camera, place, captions and previews."""

import re
import struct
from collections.abc import Callable
from typing import NamedTuple

from lxml import etree

from chambers_word.markup.elements import Element
from chambers_word.scrub.removal import remove

_PNG = b"\x89PNG\r\n\x1a\n"
_PNG_CHUNKS = frozenset(b"IHDR PLTE IDAT IEND tRNS gAMA cHRM sRGB sBIT bKGD pHYs".split())
_JPEG_NOTES = frozenset({*range(0xE0, 0xF0), 0xFE}) - {0xEE}
"""Comments and application segments, but for Adobe's, which says how the colours are stored."""
_JPEG_MARKER = re.compile(rb"\xff[^\x00\xd0-\xd7\xff]")
_GIF_FRAME_CONTROL = 0xF9
_EMF_END, _EMF_COMMENT = 14, 70
_WMF_PLACEABLE = b"\xd7\xcd\xc6\x9a"


class Picture(NamedTuple):
    extension: str
    content_type: str
    data: bytes


def scrub_picture(data: bytes) -> Picture | None:
    """`None` if it is damaged, or of a format whose metadata we cannot tell from its pixels."""
    formats: list[tuple[bool, str, str, Callable[[bytes], bytes]]] = [
        (data.startswith(_PNG), "png", "image/png", _png),
        (data.startswith(b"\xff\xd8"), "jpeg", "image/jpeg", _jpeg),
        (data.startswith(b"GIF8"), "gif", "image/gif", _gif),
        (data[40:44] == b" EMF", "emf", "image/x-emf", _emf),
        (data.startswith((_WMF_PLACEABLE, b"\x01\x00\x09\x00")), "wmf", "image/x-wmf", bytes),
        (data.startswith(b"BM"), "bmp", "image/bmp", bytes),
    ]
    try:
        return next((Picture(name, kind, bare(data)) for fits, name, kind, bare in formats if fits), None)
    except (struct.error, IndexError, ValueError):
        return None


def _png(data: bytes) -> bytes:
    kept, at, kind = [_PNG], len(_PNG), b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">L4s", data, at)
        if kind in _PNG_CHUNKS:
            kept.append(data[at : at + size + 12])
        at += size + 12
    return b"".join(kept)


def _jpeg(data: bytes) -> bytes:
    kept, at, in_scan = [data[:2]], 2, False
    while marker := _JPEG_MARKER.search(data, at):
        if in_scan:
            kept.append(data[at : marker.start()])
        if marker[0] == b"\xff\xd9":
            return b"".join([*kept, marker[0]])
        at = marker.end() + struct.unpack_from(">H", data, marker.end())[0]
        if marker[0][1] not in _JPEG_NOTES:
            kept.append(data[marker.start() : at])
        in_scan = marker[0] == b"\xff\xda"
    raise ValueError("The picture has no end.")


def _gif(data: bytes) -> bytes:
    def palette(flags: int) -> int:
        return 3 << ((flags & 7) + 1) if flags & 0x80 else 0

    at = 13 + palette(data[10])
    kept = [data[:at]]
    while data[at] != ord(";"):
        start, is_frame = at, data[at] == ord(",")
        at += 11 + palette(data[at + 9]) if is_frame else 2
        while data[at]:
            at += data[at] + 1
        at += 1
        if is_frame or data[start + 1] == _GIF_FRAME_CONTROL:
            kept.append(data[start:at])
    return b"".join([*kept, b";"])


def _emf(data: bytes) -> bytes:
    """Blanks the description, and the comments, in which a whole PDF can ride. EMF+ comments draw."""
    bare = bytearray(data)

    def blank(start: int, end: int) -> None:
        bare[start:end] = bytes(len(bare[start:end]))

    characters, offset = struct.unpack_from("<2L", data, 60)
    blank(offset, offset + 2 * characters)
    at = kind = 0
    while kind != _EMF_END:
        kind, size = struct.unpack_from("<2L", data, at)
        if size < 8:
            raise ValueError("The record is shorter than its own header.")
        if kind == _EMF_COMMENT and data[at + 12 : at + 16] != b"EMF+":
            blank(at + 12, at + size)
        at += size
    return bytes(bare[:at])


CHART_PARTS = frozenset({
    "chart", "chartUserShapes", "themeOverride",
    "diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors",
})  # fmt: skip
"""The kinds of part that they are drawn from."""

_UNDRAWN = ("externalData", "pivotSource", "printSettings", "extLst", "hlinkClick", "hlinkHover")


def scrub_chart(root: Element) -> Element:
    """A chart keeps the values that it last read, and draws itself from those."""
    etree.strip_tags(root, etree.Comment, etree.ProcessingInstruction)
    for element in list(root.iter(*(f"{{*}}{tag}" for tag in _UNDRAWN))):
        remove(element)
    # A formula names the workbook and its sheets.
    for formula in root.iter("{*}f"):
        formula.text = "Sheet1!" + (formula.text or "").rpartition("!")[2].rstrip(")")
    return root
