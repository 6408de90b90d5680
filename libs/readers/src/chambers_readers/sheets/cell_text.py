"""Reads a workbook's fonts and rich text, which say what is struck through or raised."""

import re
from collections.abc import Iterator

from chambers_core.passages import PassageSpan, SpanState, marker
from chambers_readers.sheets.parts import XmlElement, is_on, local_name

_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K\w{2}[\w+-]\w{3}|\d+|[^&])')
_WHITE_SPACE = re.compile(r"\s+")


def font_state(font: XmlElement) -> SpanState:
    """`font` is a cell's font, a run's properties, or the properties of a run in a shape."""
    strike, position = font.find("{*}strike"), font.find("{*}vertAlign")
    if font.get("strike", "noStrike") != "noStrike" or (strike is not None and is_on(strike.get("val", "1"))):
        return SpanState.STRUCK
    is_raised = position is not None and position.get("val") == "superscript"
    return SpanState.RAISED if is_raised or font.get("baseline", "0")[:1] not in "-0" else SpanState.LIVE


def clean_text(text: str) -> str:
    if text.isprintable() and "  " not in text and "_x" not in text:
        return text
    return _WHITE_SPACE.sub(" ", _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text))


def margin_spans(kind: str, code: str) -> list[PassageSpan]:
    """`kind` is `header` or `footer`."""
    words = " ".join(_HEADER_CODE.sub(" ", code).replace("&&", "&").split())
    return [marker(f"[Printed {kind}] "), PassageSpan(words)] if words else []


def rich_text(element: XmlElement) -> Iterator[tuple[str, SpanState | None]]:
    """Each run's text, and its state unless it takes the cell's. Phonetic guides are left out."""
    for child in element:
        if (name := local_name(child)) == "t":
            yield clean_text(child.text or ""), None
        elif name in ("r", "fld", "br"):
            font = child.find("{*}rPr")
            text = " " if name == "br" else clean_text(child.findtext("{*}t", ""))
            yield text, None if font is None else font_state(font)


def rich_spans(element: XmlElement) -> list[PassageSpan]:
    return [PassageSpan(text, state or SpanState.LIVE) for text, state in rich_text(element)]
