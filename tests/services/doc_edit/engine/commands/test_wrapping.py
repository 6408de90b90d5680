"""The labels that `list_op` gives, and clauses whose heading is deleted."""

import pytest

from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import Editor, delete, insert
from tests.support.laws import send_and_check_laws
from tests.support.word_files import run
from tests.support.word_markup import LIST, NUMBERED, p, tag


def wrap(kind: str, block: int, **fields) -> dict:
    return {"type": "list_op", "op": f"wrap_{kind}", "block_id": block, **fields}


def apply(editor: Editor, *commands: dict) -> None:
    assert {each.status for each in send_and_check_laws(editor, list(commands))} == {"applied"}


def covenants(style: str = NUMBERED) -> Editor:
    """The titles have the same style as the text, unless `style` says otherwise."""
    return Editor.of(
        p("Employees", style=style),
        "You must not hire them.",
        p(run("Our customers", "<w:b/>"), style=style),
        "You must not call them.",
        p("Law", style=style),
        "English law applies.",
        numbering=LIST,
    )


@pytest.mark.parametrize("block", [1, 3, 5])
@pytest.mark.parametrize(("kind", "label"), [("lettered", "(a)"), ("ordered", "1."), ("bullet", "•")])
def test_the_text_of_a_clause_does_not_become_a_clause(kind, label, block):
    editor = covenants()
    expected = editor.labels
    expected[block] = label
    apply(editor, wrap(kind, block))
    assert check_and_accept(editor).labels == expected


@pytest.mark.parametrize("gap", [[], ["<w:p/>"]])
@pytest.mark.parametrize(
    ("first", "second", "labels"),
    [
        ("lettered", "lettered", ["(a)", "(b)"]),
        ("ordered", "ordered", ["1.", "2."]),
        ("ordered", "lettered", ["1.", "(a)"]),
        ("lettered", "ordered", ["(a)", "1."]),
        ("bullet", "lettered", ["•", "(a)"]),
    ],
)
def test_a_paragraph_joins_only_a_list_of_the_kind_that_it_names(first, second, labels, gap):
    editor = Editor.of("Pay the fee.", *gap, "Keep the records.")
    apply(editor, wrap(first, 0))
    editor = check_and_accept(editor)
    apply(editor, wrap(second, -1))
    assert list(filter(None, check_and_accept(editor).labels)) == labels


def test_wrap_ordered_says_that_it_leaves_a_letter():
    editor = Editor.of("Pay the fee.")
    apply(editor, wrap("lettered", 0))
    result = editor.send_one(wrap("ordered", 0))
    assert (result.status, "unwrap it first" in result.message) == ("no_change", True)


@pytest.mark.parametrize("when", ["pending", "first", "last"])
@pytest.mark.parametrize("is_range", [True, False])
def test_letters_run_on_over_a_deleted_heading(when, is_range):
    editor = covenants()
    ids = editor.ids
    deletion = delete(block_id=ids[2])
    singly = [wrap("lettered", ids[1]), wrap("lettered", ids[3])]
    wraps = [wrap("lettered", ids[1], through_block_id=ids[3])] if is_range else singly
    if when == "pending":
        apply(editor, deletion)
    apply(editor, *[deletion] * (when == "first"), *wraps, *[deletion] * (when == "last"))
    assert check_and_accept(editor).labels == ["1.", "(a)", "(b)", "2.", ""]


def test_a_range_does_not_pass_over_a_paragraph_that_the_batch_moves():
    editor = Editor.of("Pay.", "Report.", "Testify.", "End.")
    move = {"type": "move", "block_id": 1, "to_block_id": 3, "position": "after"}
    results = editor.send(move, wrap("lettered", 0, through_block_id=2))
    assert [each.status for each in results] == ["applied", "overlap_conflict"]


def test_letters_start_again_if_the_deletion_between_them_fails_with_its_group():
    editor = covenants()
    group = [delete(block_id=2, group="g"), delete("Absent", group="g")]
    send_and_check_laws(editor, [wrap("lettered", 1), wrap("lettered", 3), *group])
    assert editor.labels == ["1.", "(a)", "2.", "(a)", "3.", ""]


@pytest.mark.parametrize("style", [NUMBERED, tag("outlineLvl", val=0)])
@pytest.mark.parametrize(("through", "last"), [(2, 3), (3, 1)])
def test_the_text_under_a_deleted_heading_is_in_the_section_before(style, through, last):
    editor = covenants(style)
    ids = editor.ids
    send_all(editor, delete(block_id=2, through_block_id=through))
    text = editor.document.read(view="map", section_node_id=ids[0])
    assert [each in text for each in (ids[last], "call them", ids[4])] == [True, last == 3, False]


def test_a_new_clause_does_not_take_the_text_under_a_deleted_heading():
    editor = covenants()
    send_all(editor, delete(block_id=2))
    send_and_check_laws(editor, [insert("after", block_id=0, markdown="Suppliers")], plain=False)
    assert check_and_accept(editor).texts[2:4] == ["You must not call them.", "Suppliers"]
