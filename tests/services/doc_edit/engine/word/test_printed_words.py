"""Every word that LibreOffice prints is in our read."""

import re
import unicodedata

import pypdfium2
import pytest

from chambers_core.passages import SpanState
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile
from tests.support import libreoffice
from tests.support.corpus import corpus_paths
from tests.support.word_displays import INLINE, with_chunk
from tests.support.word_files import docx
from tests.support.word_markup import p, revision

pytestmark = libreoffice.needs_libreoffice

WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


def missing_words(paths, folder):
    """Spaces are ignored in our read, since a page may break a word. Page and note numbers are not words."""
    missing = {}
    for path, printed in zip(paths, libreoffice.convert(paths, "pdf", folder), strict=True):
        spans = [span for each in markdown_passages(WordFile(path.read_bytes())) for span in each.spans]
        words = (each for each in spans if each.state is not SpanState.MARKUP or "[ruby" in each.text)
        ours = _folded("".join(each.text for each in words)).replace(" ", "")
        with pypdfium2.PdfDocument(printed) as pages:
            theirs = _folded(" ".join(page.get_textpage().get_text_range() for page in pages))
        assert theirs.strip() or not re.search(r"\w", re.sub(r"\[.*?\]", "", ours)), path.name
        if lacking := {word for word in re.findall(r"[^\W\d_]{2,}", theirs) if word not in ours}:
            missing[path.name] = lacking
    return missing


def _folded(text):
    return unicodedata.normalize("NFKC", text).casefold()


def test_built_files(tmp_path):
    files = {f"inline-{at}": docx(p("Before ", xml, " after")) for at, (xml, _) in enumerate(INLINE.values())}
    files["chunk"] = with_chunk(WORD, docx(p("Embedded clause")))
    files["wrapped"] = docx(p("Start") + revision("ins", p("Waived")) + p("End"))
    for name, data in files.items():
        (tmp_path / f"{name}.docx").write_bytes(data)
    assert missing_words([tmp_path / f"{name}.docx" for name in files], tmp_path) == {}


@pytest.mark.skipif(not corpus_paths(), reason="the corpus of Word files is absent")
def test_the_corpus(tmp_path):
    assert missing_words(corpus_paths(), tmp_path) == {}
