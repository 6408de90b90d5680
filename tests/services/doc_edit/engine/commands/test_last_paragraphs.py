"""Changes next to the paragraph marks that Word cannot remove: a story's last, and one between tables."""

import pytest
from lxml import etree

from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import Editor, delete, insert
from tests.support.libreoffice import decide_all, needs_libreoffice
from tests.support.word_checks import paragraph_texts
from tests.support.word_files import paragraph, unzip_parts
from tests.support.word_markup import LOCATIONS, cell, row, table
from tests.support.word_revisions import W

TABLE = "| A | B |\n|---|---|\n| 1 | 2 |"


def table_of(text: str) -> str:
    return table(row(cell(paragraph(text))))


@pytest.mark.parametrize("location", LOCATIONS)
@pytest.mark.parametrize("markdown", [TABLE, f"Rates:\n\n{TABLE}\n\nEnd.", f"{TABLE}\n\n{TABLE}"])
def test_a_table_that_is_inserted_last_leaves_the_last_mark_untracked(location, markdown):
    editor = Editor(LOCATIONS[location](paragraph("Last.", '<w:jc w:val="center"/>'), paragraph("Other.")))
    send_all(editor, insert("after", find="Last.", markdown=markdown))
    roots = [etree.fromstring(part) for part in unzip_parts(editor.export()).values()]
    tracked = [
        mark.getparent().getparent().getparent()
        for root in roots
        for mark in root.iterfind(f".//{W}pPr/{W}rPr/{W}ins")
    ]
    assert "".join(tracked[0].itertext()) == "Last."
    assert all(each.getnext() is not None and each.getnext().tag != W + "sectPr" for each in tracked)
    check_and_accept(editor, audit=False)


@needs_libreoffice
def test_a_table_in_an_empty_cell_needs_no_new_paragraph(tmp_path):
    editor = Editor.of(table(row(cell("<w:p/>"))), "End.")
    send_all(editor, insert("after", block_id=0, markdown=TABLE))
    (tmp_path / "in.docx").write_bytes(editor.export())
    (tmp_path / "out").mkdir()
    [rejected] = decide_all([tmp_path / "in.docx"], "reject", tmp_path / "out")
    assert (editor.texts, paragraph_texts(rejected.read_bytes())) == ([*"AB12", "", "End."], ["", "End."])


@pytest.mark.parametrize("following", [[], [table_of("Kept."), "End."]])
def test_deleting_a_table_and_the_paragraphs_after_it_leaves_no_empty_one(following):
    editor = Editor.of("First.", table_of("Gone."), "One.", "Two.", *following)
    send_all(editor, delete(block_id=1, through_block_id=3))
    assert check_and_accept(editor, audit=False).texts == ["First.", *["Kept.", "End."] * bool(following)]


@pytest.mark.parametrize("position", ["before", "after"])
@pytest.mark.parametrize("order", [1, -1])
def test_two_tables_stay_apart_in_whichever_order_the_paragraphs_between_them_go(position, order):
    editor = Editor.of(table_of("A"), "Old.", table_of("B"), "End.")
    send_all(editor, insert(position, find="Old.", markdown="Something new."))
    send_all(editor, delete(block_id=editor.texts.index("Old.")), author="Pat")
    for decide, suggestion in [(editor.accept, "s2"), (editor.reject, "s1")][::order]:
        decide(suggestion)
    assert (editor.texts, editor.cards) == (["A", "", "B", "End."], [])


def test_no_paragraph_is_kept_to_part_a_table_from_one_that_is_deleted():
    editor = Editor.of(table_of("Kept."), "One.", "Two.", table_of("Gone."), "End.")
    send_all(editor, delete(block_id=1, through_block_id=3))
    assert check_and_accept(editor, audit=False).texts == ["Kept.", "End."]
