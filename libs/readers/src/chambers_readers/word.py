"""Reads Word files as the same Markdown that `documents` gives."""

import io
import shutil
import zipfile
from collections.abc import Iterator
from pathlib import Path

from chambers_core.passages import Passage
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile


def read_word(file: Path) -> Iterator[Passage]:
    # A file is cited by page, so the block ids are dropped.
    return (passage._replace(anchor="") for passage in markdown_passages(WordFile(_without_pictures(file))))


def _without_pictures(file: Path) -> bytes:
    """Pictures are most of a large file, and `WordFile` holds the whole package in memory."""
    result = io.BytesIO()
    with (
        zipfile.ZipFile(file) as original,
        zipfile.ZipFile(result, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as copy,
    ):
        for entry in original.infolist():
            with copy.open(entry.filename, "w") as target:
                if not entry.filename.lower().startswith(("word/media/", "word/embeddings/", "word/fonts/")):
                    shutil.copyfileobj(original.open(entry), target)
    return result.getvalue()
