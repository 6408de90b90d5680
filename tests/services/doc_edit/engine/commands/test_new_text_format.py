"""New text takes the format that a reader sees around it, and not that of a link, a blank or a hint."""

import pytest

from chambers_docedit.engine.planner.blocks.templates import font_size
from chambers_word.document.text import text_of
from chambers_word.tree import Node
from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import Editor, edit, insert, refine
from tests.support.ooxml_sdk import needs_sdk, new_sdk_errors
from tests.support.word_files import run
from tests.support.word_markup import cell, field, p, row, table, tag

BOLD = "<w:b/>"
TWO_COLUMNS = '<w:gridCol w:w="4000"/>' * 2
TEAL, GREY = tag("color", val="117086"), tag("color", val="333333")


def block_with(editor: Editor, words: str) -> Node:
    return next(each for each in check_and_accept(editor).mirror.document.blocks() if words in text_of(each))


def marked(block: Node, mark: str) -> list[str]:
    return [span.text for span in block.spans if mark in span.marks]


def statement_of_work() -> Editor:
    return Editor.of(
        "[Describe the work]",
        "How often Provider sends invoices",
        p(run("Provider", BOLD), " will buy the materials."),
        p(run("Customer", BOLD), " owns the results."),
        "Each party keeps the Rights of Customer in mind.",
    )


@pytest.mark.parametrize(
    ("text", "bold"),
    [
        ("Provider will move Customer’s system.", ["Provider", "Customer"]),
        ("Migration of Customer’s system to the cloud.", ["Customer"]),
        ("It is for the Head of Sales of Provider to say.", ["Provider"]),
        ("It leaves the Rights of Customer as they are.", []),
    ],
)
def test_a_term_is_bold_as_in_the_documents_sentences(text, bold):
    edited, refined = statement_of_work(), statement_of_work()
    send_all(edited, edit(None, text, block_id=0))
    send_all(refined, edit(None, "Customer will say what to do.", block_id=0))
    send_all(refined, refine("s1", text))
    assert marked(block_with(edited, text), "bold") == marked(block_with(refined, text), "bold") == bold


@pytest.mark.parametrize(
    ("text", "is_bold"), [("Neither party must proceed.", False), ("1. No Obligation", True), ("$180", True)]
)
def test_a_sentence_does_not_take_the_emphasis_of_an_empty_cell(text, is_bold):
    for command in (
        insert("after", block_id=1, text=text),
        insert("after", block_id=1, markdown=text.replace("1.", "1\\.")),
        {"type": "table_op", "block_id": 1, "op": "insert_row_after", "cells": ["", text]},
    ):
        editor = Editor.of(table(row("Terms", cell(p(mark=BOLD))), grid=TWO_COLUMNS), "End")
        send_all(editor, command)
        assert marked(block_with(editor, text), "bold") == [text] * is_bold


LINK_TEXT = run("our site", tag("rStyle", val="Hyperlink") + TEAL + tag("u", val="single"))


@pytest.mark.parametrize(
    "link", [tag("hyperlink", LINK_TEXT, anchor="top"), field('HYPERLINK "https://example.com"', LINK_TEXT)]
)
@pytest.mark.parametrize("end", [[run(".", GREY)], []])
def test_text_after_a_link_looks_like_the_sentence(link, end):
    editor = Editor.of(p(run("See ", GREY), link, *end, mark=GREY))
    send_all(editor, insert("after", find="our site", text=", as changed"))
    [span] = [each for each in block_with(editor, "as changed").spans if "as changed" in each.text]
    assert span.marks["word"]["xml"] == '<w:rPr><w:color w:val="333333"/></w:rPr>'
    assert "link" not in span.marks


@pytest.mark.parametrize("space", ["  ", " ", "\t"])
def test_a_run_in_heading_is_followed_by_the_same_space_as_its_neighbours(space):
    gap = "<w:r><w:tab/></w:r>" if space == "\t" else space
    editor = Editor.of(
        p(run("Audit Rights", tag("u", val="single")), ".", gap, "The buyer may audit the books.")
    )
    send_all(editor, insert("after", block_id=0, markdown="Costs. The seller pays. It does so at once."))
    block = block_with(editor, "Costs")
    assert "".join(span.text for span in block.spans) == f"Costs.{space}The seller pays. It does so at once."
    assert marked(block, "underline") == ["Costs"]


def cover_page_with_schedule(**fields) -> Editor:
    def banner(text: str, size: int) -> str:
        title = p(run(text, BOLD + tag("color", val="FFFFFF") + tag("sz", val=size)))
        return row(cell(title, tag("gridSpan", val=2) + tag("shd", val="clear", fill="0B588A")))

    lines = tag("tblBorders", tag("top", val="single"))
    sentence = p(run("The parties agree to the terms below.", tag("sz", val=18)))
    editor = Editor.of(
        table(banner("Cover Page", 22), row(cell(sentence, tag("gridSpan", val=2))), grid=TWO_COLUMNS),
        p(),
        table(banner("Key Terms", 18), row("Purpose", "{purpose}"), properties=lines, grid=TWO_COLUMNS),
        p(),
    )
    markdown = "# Schedule 1\n\n| Name | Role |\n|---|---|\n| Priya | Adviser |"
    send_all(editor, insert("after", block_id=6, markdown=markdown, new_page=True, **fields))
    return editor


@pytest.mark.parametrize(("fields", "size"), [({}, "11pt"), ({"like_block_id": 3}, "9pt")])
def test_a_schedules_title_is_set_like_a_banner_in_a_table(fields, size):
    title = block_with(cover_page_with_schedule(**fields), "Schedule 1")
    assert title.spans[0].marks["textStyle"] == {"fontSize": size, "color": "#FFFFFF"}
    assert 'w:fill="0B588A"' in title.attrs["word"]


@needs_sdk
def test_a_title_like_a_banner_is_valid():
    editor = cover_page_with_schedule()
    assert new_sdk_errors(editor.original, editor.export()) == []


def test_a_new_table_does_not_take_its_size_from_a_placeholder():
    editor = cover_page_with_schedule()
    styles = editor.mirror.document.definitions.styles
    assert [font_size(styles, block_with(editor, each)) for each in ("Role", "Adviser")] == [9, 9]


@pytest.mark.parametrize(
    ("text", "indent", "left"),
    [
        ("Changes:", "", 18),
        ("Changes:", tag("ind", left=520, hanging=520), 18),
        ("[ ] Changes:", tag("ind", left=520, hanging=520), 44),
    ],
)
def test_a_new_list_in_a_cell_starts_where_the_text_does(text, indent, left):
    editor = Editor.of(table(row(cell(p(text, style=indent)))), "End")
    send_all(editor, insert("after", block_id=0, markdown="1. Pay on time."))
    attrs = block_with(editor, "Pay").attrs
    assert (attrs["indentLeft"], attrs["indentFirstLine"]) == (left, -18)


def test_a_schedules_title_is_set_like_a_large_title_in_a_tables_first_row():
    title = p(run("Amendment", BOLD + TEAL + tag("sz", val=28)))
    editor = Editor.of(table(row(cell(title)), row("The parties agree as follows.")), "Signed as a deed.")
    send_all(editor, insert("after", block_id=2, markdown="# Schedule 1", new_page=True))
    assert block_with(editor, "Schedule").spans[0].marks["textStyle"] == {
        "fontSize": "14pt",
        "color": "#117086",
    }


def test_a_new_table_is_decided_with_the_caption_that_keeps_it_from_another_table():
    editor = Editor.of("Director", table(row("Name")), "End")
    send_all(editor, insert("before", block_id=2, markdown="Secretary"))
    send_all(editor, insert("after", block_id=2, markdown="| Title |\n|---|"))
    assert [(each.accepted_with, each.rejected_with) for each in editor.cards] == [([], ["s2"]), (["s1"], [])]
    editor.reject("s1")
    assert editor.texts == ["Director", "Name", "End"]


def test_a_new_list_in_a_cell_starts_under_its_own_lead_in():
    editor = Editor.of(table(row(cell(p("[ ] One year", style=tag("ind", left=520, hanging=520))))), "End")
    send_all(editor, insert("after", block_id=0, markdown="The buyer will:\n\n1. Pay on time."))
    assert block_with(editor, "Pay").attrs["indentLeft"] == 18
