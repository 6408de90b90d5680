"""An authority's file as passages to rank. This is slow and holds the GIL, so a worker process runs it."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import charset_normalizer
from pypdf import PdfReader

from chambers_word.formatting.struck_text import marked_text
from chambers_word.word_file import WordFile

SUFFIXES = (".docx", ".md", ".pdf", ".txt")
LARGEST_BYTES = 100 * 2**20
_PASSAGE_CHARACTERS = 1500


def passages_of(file: Path) -> list[tuple[int, str]]:
    """Each with its page, or with its own number where the format has no pages. None if it cannot be read."""
    try:
        if file.stat().st_size > LARGEST_BYTES:
            return []
        if file.suffix.lower() == ".pdf":
            pages = enumerate(PdfReader(file).pages, 1)
            return [(number, each) for number, page in pages for each in _passages(page.extract_text())]
        return list(enumerate(_passages(_text(file)), 1))
    except Exception:
        return []


def _text(file: Path) -> str:
    data = file.read_bytes()
    if file.suffix.lower() == ".docx":
        word = WordFile(data)
        nodes = (node for story in word.stories.values() for node in story.blocks())
        return "\n".join(marked_text(node, word.definitions.styles) for node in nodes)
    # Left to choose from every encoding, it takes a short text with one curly quote for Cyrillic.
    return str(charset_normalizer.from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best() or "")


def _passages(text: str) -> Iterator[str]:
    lines: list[str] = []
    size = 0
    for paragraph in text.encode(errors="replace").decode().replace("\0", " ").splitlines():
        is_long = len(paragraph) > _PASSAGE_CHARACTERS
        for line in textwrap.wrap(paragraph, _PASSAGE_CHARACTERS) if is_long else [paragraph.strip()]:
            if size and size + len(line) > _PASSAGE_CHARACTERS:
                yield "\n".join(lines).strip()
                lines, size = [], 0
            lines.append(line)
            size += len(line)
    if size:
        yield "\n".join(lines).strip()
