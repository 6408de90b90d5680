"""Reads a web page, a web archive or plain text that `w:altChunk` embeds in a Word file."""

import codecs
import email
import re
from collections.abc import Iterator

from lxml import etree

from chambers_core.passages import PassageSpan, SpanState, marker
from chambers_word.display.elements import Spans, with_notation
from chambers_word.markup.wml import Element

_STRUCK = re.compile("line-through")
_HIDDEN = re.compile(r"display\s*:\s*none|mso-hide\s*:\s*all")
_INLINE = frozenset(
    {"a", "b", "i", "u", "s", "em", "strong", "span", "font", "sup", "sub", "del", "ins", "strike", "small"}
)


def read_text_chunk(data: bytes, content_type: str) -> Spans:
    """Empty if the chunk is of another type."""
    if content_type in ("message/rfc822", "multipart/related", "application/x-mimearchive"):
        for part in email.message_from_bytes(data).walk():
            if part.get_content_maintype() == "text" and isinstance(
                body := part.get_payload(decode=True), bytes
            ):
                return read_text_chunk(body, part.get_content_type())
    if content_type == "text/plain":
        return [PassageSpan(_decode(data))]
    if "html" in content_type:
        root = etree.fromstring(_decode(data).encode(), etree.HTMLParser(encoding="utf-8"))
        return [] if root is None else with_notation(_html(root, SpanState.LIVE))
    return []


def _decode(data: bytes) -> str:
    try:
        return data.decode("utf-16" if data[:2] in (codecs.BOM_LE, codecs.BOM_BE) else "utf-8-sig")
    except UnicodeDecodeError:
        return data.decode("cp1252", "replace")


def _html(element: Element, state: SpanState) -> Iterator[PassageSpan]:
    tag, style = element.tag, element.get("style", "") or ""
    if not isinstance(tag, str) or tag in ("head", "script", "style"):
        return
    if state is SpanState.HIDDEN or _HIDDEN.search(style):
        state = SpanState.HIDDEN
    elif tag in ("s", "strike", "del") or _STRUCK.search(style):
        state = SpanState.STRUCK
    elif tag == "sup" and state is SpanState.LIVE:
        state = SpanState.RAISED
    if tag == "img":
        yield marker("[picture]")
    yield PassageSpan(re.sub(r"\s+", " ", element.text or ""), state)
    for each in element:
        yield from _html(each, state)
        yield PassageSpan(re.sub(r"\s+", " ", each.tail or ""), state)
    yield PassageSpan("" if tag in _INLINE else "\n")
