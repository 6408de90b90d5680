"""Moving rows, new rows in another row's shape, and rows and columns that change together."""

import re

import pytest

from chambers_cli.output.documents import format_left_out
from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.services.doc_edit.negotiation import add_comment, comment_threads, move
from tests.support import word_markup
from tests.support.editing import Editor, delete, edit, withdraw
from tests.support.laws import send_and_check_laws
from tests.support.ooxml_sdk import needs_sdk, new_sdk_errors
from tests.support.word_checks import outline
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import cell, p, table, tag


def row(*cells: str) -> str:
    return word_markup.row(*cells, properties=tag("cantSplit"))


def caption(text: str) -> str:
    return row(cell(p(run(text, "<w:b/>")), tag("gridSpan", val=2)))


FEES = caption("Fees") + row("Price", "100")
TERM = caption("Term") + row("Length", cell(p(run("A year", "<w:i/>")) + p("Or so")))


def terms(*parts: str) -> Editor:
    """The blocks are Fees, Price, 100, Term, Length, A year, Or so and End."""
    xml = table(*parts or (FEES, TERM))
    columns = max(each.count("<w:tc>") for each in xml.split("<w:tr>"))
    return Editor(docx(re.sub("<w:gridCol[^>]*>", lambda found: found[0] * columns, xml) + p("End")))


def op(name: str, block: int, **fields) -> dict:
    return {"type": "table_op", "op": name, "block_id": block, **fields}


TERM_FIRST = op("move_row_before", 3, through_block_id=4, to_block_id=0)


@pytest.mark.parametrize("command", [TERM_FIRST, op("move_row_after", 0, through_block_id=2, to_block_id=4)])
def test_rows_move_as_one_suggestion_with_their_shape_and_format(command):
    editor = terms()
    send_and_check_laws(editor, [command])
    assert [card.kind for card in editor.cards] == ["move"]
    accepted = check_and_accept(editor).original
    assert outline(accepted) == outline(editor.export(), "accept") == outline(terms(TERM, FEES).original)
    xml = unzip_parts(editor.export())["word/document.xml"].decode()
    for side in ("moveFrom", "moveTo"):
        assert re.findall(rf"<w:{side}(\w*)", xml) == [
            "RangeStart",
            *[""] * xml.count(f"</w:{side}>"),
            "RangeEnd",
        ]
    assert b"<w:move" not in unzip_parts(accepted)["word/document.xml"]


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_a_bookmark_in_a_moved_row_is_kept(decision):
    marked = p('<w:bookmarkStart w:id="1" w:name="_Ref1"/>', run("Law"), '<w:bookmarkEnd w:id="1"/>')
    parts = [FEES, row(cell(marked), "England")]
    editor = terms(*parts)
    send_and_check_laws(editor, [op("move_row_before", 3, to_block_id=0)])
    reopened = Editor(editor.export())
    getattr(reopened, decision)()
    expected = terms(*parts[:: -1 if decision == "accept" else 1])
    assert outline(reopened.export()) == outline(expected.original)


def test_a_moved_row_takes_its_comments_and_pending_changes():
    editor = terms()
    send_all(editor, add_comment("Why?", "Length"), edit("Or so", "Or more"), author="Pat")
    send_and_check_laws(editor, [TERM_FIRST], plain=False)
    editor.accept()
    assert editor.texts[:4] == ["Term", "Length", "A year", "Or more"]
    assert comment_threads(editor) == [("Length", "Why?")]


def test_a_move_of_rows_can_be_withdrawn():
    editor = terms()
    send_all(editor, TERM_FIRST)
    send_all(editor, withdraw("s1"))
    assert outline(editor.export()) == outline(editor.original)


def test_a_row_moves_with_a_table_inside_it():
    nested = row("Rates", cell(table(row("Day", "5")) + p()))
    editor = terms(FEES, nested)
    send_and_check_laws(editor, [op("move_row_before", 3, to_block_id=0)], plain=False)
    assert outline(check_and_accept(editor).original) == outline(terms(nested, FEES).original)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (op("move_row_after", 3, to_block_id=1), "no_change"),
        (op("move_row_before", 1, to_block_id=3), "no_change"),
        (op("move_row_after", 1, to_block_id=2), "invalid"),
        (op("move_row_after", 1, to_block_id=7), "invalid"),
        (op("move_row_after", 3, through_block_id=1, to_block_id=4), "invalid"),
        (op("move_row_after", 1), "invalid"),
        (op("delete_row", 1, through_block_id=3), "invalid"),
        (op("insert_row_after", 1, like_block_id=7), "invalid"),
        (op("insert_column_after", 1, like_block_id=4), "invalid"),
    ],
)
def test_a_row_command_that_makes_no_sense_changes_nothing(command, status):
    editor = terms()
    assert (editor.send_one(command).status, editor.cards) == (status, [])


@pytest.mark.parametrize(
    ("command", "status"),
    [
        (op("move_row_after", 0, to_block_id=4), "unsupported"),
        (op("move_row_after", 3, to_block_id=4), "unsupported"),
        (op("move_row_after", 4, to_block_id=0), "unsupported"),
        (op("move_row_after", 0, through_block_id=3, to_block_id=4), "applied"),
    ],
)
def test_rows_with_a_merged_cell_move_only_together(command, status):
    merged = row(cell("Both", tag("vMerge", val="restart")), "Top"), row(cell(p(), tag("vMerge")), "Bottom")
    assert terms(*merged, row("Last", "row")).send_one(command).status == status


def test_no_row_is_put_beside_one_that_the_batch_moves():
    results = terms().send(TERM_FIRST, op("insert_row_after", 4))
    assert [each.status for each in results] == ["applied", "overlap_conflict"]


def test_move_does_not_empty_a_cell_into_another_row():
    refused = terms().send_one(move(3, 0, "before"))
    assert (refused.status, "move_row_before" in refused.message) == ("invalid", True)
    send_all(terms(), move(6, 2))


def test_a_new_row_takes_the_shape_of_the_row_that_it_names():
    editor = terms()
    new = op("insert_row_before", 0, cells=["Law", "England"])
    assert "like_block_id" in editor.send_one(new).message
    send_and_check_laws(editor, [op("insert_row_before", 0, cells=["Courts"]), new | {"like_block_id": 1}])
    expected = terms(caption("Courts"), row("Law", "England"), FEES, TERM)
    assert outline(check_and_accept(editor).original) == outline(expected.original)


def grid() -> Editor:
    return terms(row("A1", "A2", "A3"), row("B1", "B2", "B3"), row("C1", "C2", "C3"))


def at(name: str, find: str, *cells: str) -> dict:
    return {"type": "table_op", "op": name, "find": find, "cells": list(cells) or None}


DELETIONS = [at("delete_row", "B1"), at("delete_column", "A3")]


@pytest.mark.parametrize("together", [True, False])
@pytest.mark.parametrize("commands", [DELETIONS, DELETIONS[::-1]])
def test_a_row_and_a_column_are_deleted_in_either_order(commands, together):
    editor = grid()
    for batch in [commands] if together else [commands[:1], commands[1:]]:
        assert {each.status for each in send_and_check_laws(editor, batch, plain=False)} == {"applied"}
    accepted = check_and_accept(editor)
    assert accepted.texts == ["A1", "A2", "C1", "C2", "End"]
    xml = unzip_parts(accepted.original)["word/document.xml"]
    assert re.findall(rb'gridCol w:w="(\d+)', xml) == [b"6000", b"6000"]
    # The later deletion covers the earlier one's text in the shared cell.
    assert [card.accepted_with for card in editor.cards if card.id == "s2"] == [["s1"]]
    alone = grid()
    send_all(alone, commands[0])
    editor.reject("s2")
    assert outline(editor.export(), "accept") == outline(alone.export(), "accept")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (at("insert_row_after", "C1", "x", "y", "z"), DELETIONS[1], "A1 A2 B1 B2 C1 C2 x y End"),
        (DELETIONS[0], at("insert_column_after", "A3"), "A1 A2 A3  C1 C2 C3  End"),
        (at("insert_column_after", "A3", "x", "y", "z"), DELETIONS[0], "A1 A2 A3 x C1 C2 C3 z End"),
    ],
)
def test_what_cannot_share_a_batch_works_in_the_next(first, second, expected):
    editor = grid()
    assert "in a later batch" in editor.send(first, second)[1].message
    assert send_and_check_laws(editor, [second], plain=False)[0].status == "applied"
    assert " ".join(check_and_accept(editor).texts) == expected


@pytest.mark.parametrize("order", [1, -1])
def test_a_move_of_rows_and_a_deleted_column_wait_for_each_other(order):
    first, second = [op("move_row_after", 3, to_block_id=6), DELETIONS[1]][::order]
    editor = grid()
    send_all(editor, first)
    assert "a lawyer must decide" in editor.send_one(second).message


def test_a_comment_that_goes_with_its_clause_is_not_called_internal():
    editor = Editor.of("Insurance", "Law")
    comments = add_comment("Not needed.", "Insurance", audience="external"), add_comment("Ours.", "Law")
    send_all(editor, *comments, delete(block_id=0))
    editor.accept()
    assert [line.partition(" by ")[0] for line in format_left_out(editor.document.left_out())] == [
        "Left out of the file, because the text that it was on is gone:",
        "   comment 900001",
        "Left out of the file, as internal:",
        "   comment 900002",
    ]


@needs_sdk
def test_the_sdk_finds_no_error():
    editor = terms()
    send_all(editor, TERM_FIRST, op("insert_row_after", 0, like_block_id=1))
    crossed = grid()
    send_all(crossed, *DELETIONS)
    assert [new_sdk_errors(each.original, each.export()) for each in (editor, crossed)] == [[], []]
