"""Draws a document's pages with LibreOffice. PDFium is not thread-safe, so this needs its own process."""

import os
import shutil
import signal
import subprocess
from bisect import bisect_right
from collections.abc import Sequence
from contextlib import closing
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from chambers_core.errors import Invalid, TooLarge, Unavailable
from chambers_docedit.engine.document import Document
from chambers_word.scrub.scrubber import scrub_file

PAGES_PER_READ = 3
_TIMEOUT_SECONDS = 45
_ANCHOR_LENGTH = 40


class PrintedPages(NamedTuple):
    numbers: range
    total: int
    jpegs: list[bytes]
    omitted: list[str]
    """What the file has and the pictures lack."""
    block_page: int
    """Where the last of the given paragraphs starts."""


def find_libreoffice() -> str | None:
    return shutil.which("soffice")


def print_pages(data: bytes, texts: Sequence[str], first_page: int, scratch: Path) -> PrintedPages:
    """Draws from `first_page` or, if that is 0, around the last of `texts`, the body's paragraphs so far."""
    import pypdfium2

    from chambers_readers.images import render_jpegs
    from chambers_readers.pdf.document import PDF

    document = Document(data)
    document.accept()
    # The copy has no macro, linked picture or field that could make LibreOffice open another file or host.
    copy = scrub_file(document.save(), faithful=True)
    scratch.mkdir(mode=0o700, parents=True, exist_ok=True)
    with TemporaryDirectory(dir=scratch) as folder:
        file = _convert_to_pdf(copy.data, Path(folder))
        with closing(pypdfium2.PdfDocument(file)) as pdf:
            pages = [_letters(page.get_textpage().get_text_range()) for page in pdf]
        if first_page > len(pages):
            raise Invalid("The document now has fewer pages than that page_token needs; read without it.")
        block_page = _find_page(pages, texts)
        first = first_page or max(block_page - 1, 1)
        numbers = range(first, min(first + PAGES_PER_READ, len(pages) + 1))
        return PrintedPages(numbers, len(pages), render_jpegs(file, PDF, numbers), copy.omitted, block_page)


def _convert_to_pdf(data: bytes, folder: Path) -> Path:
    (source := folder / "document.docx").write_bytes(data)
    # Processes that share a profile hand their work to the first one, and a profile remembers files.
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [find_libreoffice() or "soffice", profile, "--headless", "--convert-to", "pdf", source.name]
    quiet, environment = subprocess.DEVNULL, os.environ | {"TMPDIR": str(folder)}
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdout=quiet, stderr=quiet, start_new_session=True
    ) as process:
        try:
            process.wait(_TIMEOUT_SECONDS)
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            raise TooLarge(
                f"The pages took over {_TIMEOUT_SECONDS} s to draw; read the map instead."
            ) from None
    if not (file := source.with_suffix(".pdf")).exists():
        raise Unavailable("LibreOffice could not draw this document; read the map instead.")
    return file


def _find_page(pages: Sequence[str], texts: Sequence[str]) -> int:
    """Follows the paragraphs through the printed text, since their first words may occur more than once."""
    printed, ends, at = "".join(pages), list(accumulate(map(len, pages))), 0
    for text in filter(None, map(_letters, texts)):
        found = printed.find(text[:_ANCHOR_LENGTH], at)
        # A paragraph that a page break splits, or that does not print, must not match a much later one.
        if 0 <= found < ends[min(bisect_right(ends, at) + 1, len(ends) - 1)]:
            at = found + 1
    return bisect_right(ends, max(at - 1, 0)) + 1


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text)).casefold()
