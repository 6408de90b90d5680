"""Reads plain text, Markdown and HTML."""

import codecs
import re
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
from lxml import html

from chambers_core.passages import Passage, PassageSpan, SpanState, markup

_BLOCK_SIZE = 2**20
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_NOT_WESTERN = re.compile(rb"[\x80-\x9f\xa1-\xff]{5}|\x00")
_HTML_BLOCKS = ("p", "div", "br", "tr", "li", "blockquote", "pre", "h1", "h2", "h3", "h4", "h5", "h6")
# Markdown's ~~strikethrough~~, and CriticMarkup's {--deletion--}.
_STRUCK = re.compile(r"(~~(?:[^~]++|~(?!~))*+~~|\{--[^{}]*--\})")
# Up to three of *, _ or ` on both sides of some words in one line, and not inside a word.
_EMPHASIS = re.compile(r"(([*_`])(?<![\w*\\].)\2{0,2})(?=\S)([^*_`\n]+)(?<=\S)\1(?![\w*])")


def read_text(file: Path, encoding: str) -> Iterator[Passage]:
    with file.open(encoding=encoding) as stream:
        # A block ends at the end of a line, and outside struck text, unless that would make it very long.
        while block := stream.read(_BLOCK_SIZE) + stream.readline(_BLOCK_SIZE):
            is_struck = block.count("~~") % 2
            lines, length = [block], len(block)
            while is_struck and length < 4 * _BLOCK_SIZE and (line := stream.readline(_BLOCK_SIZE)):
                lines.append(line)
                is_struck, length = (is_struck + line.count("~~")) % 2, length + len(line)
            yield text_passage("".join(lines))


def read_html(file: Path, encoding: str) -> Iterator[Passage]:
    yield text_passage(html_to_text(file.read_text(encoding)))


def text_passage(text: str) -> Passage:
    """Types the Markdown that people put in plain text: struck words are struck, and emphasis is markup."""
    spans: list[PassageSpan] = []
    for index, segment in enumerate(_STRUCK.split(text) if "~~" in text or "{--" in text else [text]):
        if index % 2:
            edge = 2 if segment.startswith("~") else 3
            struck = PassageSpan(segment[edge:-edge], SpanState.STRUCK)
            spans += (markup(segment[:edge]), struck, markup(segment[-edge:]))
            continue
        start = 0
        for match in _EMPHASIS.finditer(segment) if any(mark in segment for mark in "*_`") else ():
            before, delimiter = PassageSpan(segment[start : match.start()]), markup(match[1])
            spans += (before, delimiter, PassageSpan(match[3]), delimiter)
            start = match.end()
        spans.append(PassageSpan(segment[start:]))
    return Passage(tuple(spans))


def html_to_text(source: str) -> str:
    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    page = html.document_fromstring(b"<p></p>" + " ".join(source.split()).encode(errors="replace"), parser)
    for invisible in list(page.iter("script", "style", "title")):
        invisible.drop_tree()
    for block in page.iter(*_HTML_BLOCKS):
        block.text, block.tail = f"\n{block.text or ''}", f"\n{block.tail or ''}"
    for cell in page.iter("td", "th"):
        cell.tail = " | " if cell.getnext() is not None else ""
    return re.sub(r"\s*\n\s*", "\n", page.text_content()).strip()


def detect_encoding(file: Path) -> str | None:
    """Returns None if the file is not text."""
    with file.open("rb") as stream:
        head = stream.read(_BLOCK_SIZE)
    candidates = [encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if head.startswith(mark)]
    if b"\0" not in head:
        candidates.append("utf-8-sig")
    # Most Western files have only a few accented names to guess from, and the guess is then often wrong.
    if not _NOT_WESTERN.search(head):
        candidates.append("cp1252")
    for encoding in candidates:
        if _can_decode(file, encoding):
            return encoding
    guess = charset_normalizer.from_bytes(head).best()
    return guess.encoding if guess and _can_decode(file, guess.encoding) else None


def _can_decode(file: Path, encoding: str) -> bool:
    try:
        with file.open(encoding=encoding) as stream:
            while stream.read(_BLOCK_SIZE):
                pass
    except UnicodeError:
        return False
    return True
