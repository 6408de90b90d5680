"""The clean copy of an agreed contract."""

import pytest

from chambers_core.errors import Conflict
from chambers_docedit import clean_copy
from chambers_word.scrub.scrubber import scrub_file
from tests.services.doc_edit.hidden_markers import VISIBLE, marked_file, markers_in
from tests.support.corpus import corpus_files
from tests.support.editing import Editor
from tests.support.word_checks import paragraph_texts
from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import p, revision

OOXML = "http://schemas.openxmlformats.org"
CHART = f'xmlns:c="{OOXML}/drawingml/2006/chart" xmlns:r="{OOXML}/officeDocument/2006/relationships"'


def test_it_is_refused_while_suggestions_are_pending():
    with pytest.raises(Conflict, match="1 suggestion"):
        clean_copy(docx(p("Pay"), header=p(revision("ins", run("Draft")))))


def test_it_is_refused_rather_than_lose_something_that_shows():
    editor = Editor(marked_file())
    editor.accept()
    with pytest.raises(
        Conflict, match="would lack a chart, a diagram or other embedded content and a picture"
    ):
        clean_copy(editor.export())


def test_links_and_charts_stay_and_all_that_is_hidden_goes():
    parts = unzip_parts(marked_file())
    parts["word/chart.xml"] = (
        f"<c:chartSpace {CHART}><c:f>[zorblax-book.xlsx]zorblax!$A$1</c:f><c:v>42</c:v>"
        '<c:externalData r:id="book"/></c:chartSpace>'
    )
    copy = scrub_file(zip_parts(parts), faithful=True)
    kept = unzip_parts(copy.data)
    assert markers_in(copy.data) == {"zorblax-link", "zorblax-field"}
    assert "a link to https://dms.example/zorblax-link" in copy.barely_visible
    assert paragraph_texts(copy.data) == VISIBLE
    assert b"<c:chart " in kept["word/document.xml"]
    assert b">42<" in kept["word/charts/chart1.xml"]
    assert b"externalData" not in kept["word/charts/chart1.xml"]


def test_it_reports_placeholders_and_drafting_notes():
    file = docx(
        p("Dear [Name], [ ] tick") + p("Cap [Drafting note: push back]") + p("The fee is TBC."),
        footer=p("{ref}"),
    )
    assert clean_copy(file).leftovers == [
        ("drafting_note", "[Drafting note: push back]", ""),
        ("drafting_note", "The fee is TBC.", ""),
        ("placeholder", "[Name]", ""),
        ("placeholder", "{ref}", "footer1"),
    ]


def test_it_reports_first_the_hidden_words_that_it_took_out():
    copy = clean_copy(docx(p("[Name]") + p("We are ", run("not ", "<w:vanish/>"), "liable.")))
    assert paragraph_texts(copy.data) == ["[Name]", "We are liable."]
    assert copy.leftovers == [
        ("omitted", "hidden text: not", "starting “We are not liable.”"),
        ("placeholder", "[Name]", ""),
    ]


@pytest.mark.parametrize("path", corpus_files("contracts"))
def test_a_real_contract_keeps_its_text_and_its_links(path):
    def links(editor):
        hrefs = (span.marks.get("link", {}).get("href", "") for block in editor.blocks for span in block.runs)
        return {each for each in hrefs if each.startswith(("http", "mailto"))}

    source = Editor(path.read_bytes())
    source.accept()
    copy = Editor(clean_copy(source.export()).data)
    assert (copy.texts, links(copy)) == (source.texts, links(source))
