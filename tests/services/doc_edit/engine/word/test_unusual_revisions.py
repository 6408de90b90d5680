"""Blocks that are wrapped whole in a revision, and tracked changes that change nothing."""

import pytest

from chambers_docedit import Document, clean_copy
from chambers_docedit.engine.model.document import open_file
from chambers_docedit.engine.views.pages import parse_options, render_view
from chambers_word.reading import story_reader
from tests.support.editing import Editor, ReplicaEditor, delete, edit, restyle
from tests.support.laws import send_and_check_laws
from tests.support.word_checks import new_audit_errors, outline, paragraph_texts, revision_authors
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import control, field, p, revision, row, table, tag

BOLD = tag("b")
BLOCKS = {
    "paragraphs": p(run("A", BOLD), style=tag("jc", val="right"))
    + p(run("B", BOLD), style=tag("jc", val="right")),
    "table": table(row("A", properties=tag("cantSplit")), row("B", properties=tag("cantSplit"))),
    "control": control(p("A") + p(tag("hyperlink", run("B"), anchor="x"))),
}
COLUMN = '<w:gridCol w:w="4000"/>'
UNCHANGED = {
    "grid": table(row("Cap"), grid=COLUMN + tag("tblGridChange", tag("tblGrid", COLUMN), id=0)),
    "row": table(
        row("Cap", properties=tag("cantSplit") + revision("trPrChange", tag("trPr", tag("cantSplit"))))
    ),
    "run": p(run("Cap", BOLD + tag("i") + revision("rPrChange", tag("rPr", tag("i") + BOLD)))),
    "paragraph": p("Cap", style=tag("keepNext"), last=revision("pPrChange", tag("pPr", tag("keepNext")))),
    "mark": p("Cap", mark=BOLD + revision("rPrChange", tag("rPr", BOLD))),
    "page number": p("Cap ", field(" PAGE ", revision("del", run("1")), revision("ins", run("2")))),
}


@pytest.mark.parametrize("blocks", BLOCKS.values(), ids=BLOCKS)
@pytest.mark.parametrize("name", ["ins", "del", "moveTo", "moveFrom"])
@pytest.mark.parametrize("accept", [True, False], ids=["accept", "reject"])
def test_wrapped_blocks_are_one_pending_change(blocks, name, accept):
    editor = Editor(docx(p("Start") + revision(name, blocks) + p("End")))
    added = name in ("ins", "moveTo")
    [card] = editor.cards
    assert (card.author, card.suggested_text if added else card.original_text) == ("Ann", "A … B")
    send_and_check_laws(editor, [edit("Start", "Begin")], plain=False)
    assert revision_authors(saved := editor.export()) == {"Ann", "Lawrence"}
    assert new_audit_errors(docx(blocks), saved) == []
    (editor.accept if accept else editor.reject)(card.id)
    editor.reject()
    assert outline(editor.export()) == outline(docx(p("Start") + blocks * (accept == added) + p("End")))


def test_a_wrapped_row_is_a_pending_row():
    editor = Editor(docx(table(row("A"), revision("ins", row("B"))) + p("End")))
    editor.reject()
    assert outline(editor.export()) == outline(docx(table(row("A")) + p("End")))


@pytest.mark.parametrize("accept", [True, False], ids=["accept", "reject"])
def test_a_wrapped_paragraph_that_was_stored_as_an_opaque_block_is_read_and_decided(monkeypatch, accept):
    data = docx(p("Start") + revision("ins", p("Waived")) + p("End"))
    with monkeypatch.context() as earlier:
        earlier.setattr(story_reader, "wraps_blocks", lambda element: False)
        editor = ReplicaEditor(data, open_file(data)[1])
    assert "{++Waived++}" in render_view(editor.document, parse_options({}), "")
    assert [card.description for card in editor.cards] == ["“Waived” inserted"]
    assert revision_authors(editor.export()) == {"Ann"}
    (editor.accept if accept else editor.reject)()
    assert ("Waived" in render_view(editor.document, parse_options({}), "")) == accept
    assert paragraph_texts(editor.export()) == ["Start", *["Waived"] * accept, "End"]


@pytest.mark.parametrize("xml", UNCHANGED.values(), ids=UNCHANGED)
@pytest.mark.parametrize("command", [edit("Cap", "Limit"), delete(block_id=0)], ids=["edit", "delete"])
def test_a_change_that_changes_nothing_is_no_suggestion(xml, command):
    editor = Editor(docx(xml + p("End")))
    assert editor.cards == editor.mirror.copy().cards == []
    assert "{" not in editor.document.read()
    assert "suggestion" not in editor.document.read("map")
    assert Document(clean_copy(editor.original).data).blocks()[0].text == editor.texts[0]
    [result] = send_and_check_laws(editor, [command], plain=False)
    assert [(card.id, card.accepted_with, card.rejected_with) for card in editor.cards] == [
        (result.diff_suggestion_id, [], [])
    ]
    assert editor.document.accept().decided == [result.diff_suggestion_id]
    assert b"Change" not in unzip_parts(editor.export())["word/document.xml"]
    assert revision_authors(editor.export()) == set()


@pytest.mark.parametrize("name", ["run", "paragraph", "mark"])
@pytest.mark.parametrize(
    "command",
    [
        restyle("Cap", "underline"),
        {"type": "set_block", "block_id": 0, "kind": "blockquote"},
        {"type": "move", "block_id": 0, "to_block_id": 1, "position": "after"},
    ],
    ids=["format", "paragraph format", "move"],
)
def test_a_change_that_changes_nothing_blocks_no_other(name, command):
    editor = Editor(docx(UNCHANGED[name] + p("Middle") + p("End")))
    [result] = send_and_check_laws(editor, [command], plain=False)
    assert result.status == "applied"
    assert [card.author for card in Document(editor.export()).suggestions()] == ["Lawrence"]


def test_words_in_a_page_number_are_a_suggestion():
    [card] = Editor.of(p(field(" PAGE ", "1", revision("ins", run(" and no cap"))))).cards
    assert card.suggested_text == " and no cap"


def test_a_suggestion_with_no_author_names_none():
    wider = tag("tblGridChange", tag("tblGrid", COLUMN.replace("4000", "5000")), id=0)
    document = Document(docx(table(row("Cap"), grid=COLUMN + wider) + p(revision("ins", run("A"), by=""))))
    assert "suggestion w0: table columns changed" in document.read("map")
    assert " by " not in document.read() + document.read("map")
