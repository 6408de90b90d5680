"""An author corrects and builds on their own pending suggestions."""

import re

import pytest

from tests.support.editing import Editor, delete, edit, insert, restyle, withdraw
from tests.support.laws import send_and_check_laws


def apply(editor: Editor, *commands: dict) -> list:
    results = send_and_check_laws(editor, list(commands), plain=False)
    assert [each.status for each in results] == ["applied"] * len(commands), [r.message for r in results]
    return results


def decided(editor: Editor, *, accept: bool = True) -> Editor:
    """The result of deciding everything in the saved file."""
    reopened = Editor(editor.document.save())
    (reopened.accept if accept else reopened.reject)()
    return reopened


def marked(editor: Editor, mark: str) -> str:
    return "".join(run.text for block in editor.blocks for run in block.runs if mark in run.marks)


def indents(editor: Editor) -> list:
    blocks = editor.mirror.blocks
    return [(each.attrs.get("indentLeft"), each.attrs.get("indentFirstLine")) for each in blocks]


def test_a_format_covers_own_new_words_and_old_ones_but_not_deleted_ones():
    editor = Editor.of("Pay all fees in 14 days.")
    apply(editor, edit("14", "30"), delete("all "))
    apply(editor, restyle(None, "bold", block_id=0))
    assert marked(editor, "bold") == marked(decided(editor), "bold") == "Pay fees in 30 days."
    assert marked(decided(editor, accept=False), "bold") == ""


def test_a_format_over_an_own_format_is_decided_with_it():
    editor = Editor.of("Pay all fees.")
    apply(editor, restyle("all fees", "bold"))
    apply(editor, restyle("all", "italic", remove=["bold"]))
    assert (marked(decided(editor), "bold"), marked(decided(editor), "italic")) == (" fees", "all")
    original = decided(editor, accept=False)
    assert marked(original, "bold") == marked(original, "italic") == ""
    assert editor.send_one(restyle("all", "underline"), author="Alice").status == "unsupported"
    editor.reject("s1")
    assert (editor.cards, marked(editor, "bold"), marked(editor, "italic")) == ([], "", "")


def test_text_under_own_formats_can_change():
    editor = Editor.of("Pay all fees in 14 days.")
    apply(editor, restyle(None, "bold", block_id=0))
    apply(editor, restyle(None, "italic", block_id=0))
    apply(editor, edit("14", "30"), delete("all "), insert("after", find="fees", text=" due"))
    assert marked(decided(editor), "bold") == marked(decided(editor), "italic") == "Pay fees due in 30 days."
    apply(editor, withdraw("s1"), withdraw("s2"))
    assert marked(editor, "bold") == marked(editor, "italic") == ""


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(("find", "bold"), [(None, "Pay in 30 days."), ("14", "30"), ("in 14 d", "in 30 d")])
def test_one_batch_formats_and_edits_the_same_words(order, find, bold):
    editor = Editor.of("Pay in 14 days.")
    apply(editor, *[restyle(find, "bold", block_id=0), edit("14 days", "30 days")][::order])
    assert marked(decided(editor), "bold") == bold


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("batches", ["one", "group", "two"])
@pytest.mark.parametrize("is_new", [False, True])
def test_chosen_indents_win_over_those_of_a_list(order, batches, is_new):
    editor = Editor.of("Start.", "Item.")
    apply(editor, {"type": "set_block", "block_id": 1, "attrs": {"indentLeft": 40}})
    editor.accept()
    if is_new:
        apply(editor, insert("before", block_id=1, markdown="New."))
    target = {"block_id": 1, "group": "g" if batches == "group" else None}
    commands = [
        {"type": "list_op", "op": "wrap_lettered", **target},
        {"type": "set_block", "attrs": {"indentLeft": 26, "indentFirstLine": -26}, **target},
    ][::order]
    for batch in [commands[:1], commands[1:]] if batches == "two" else [commands]:
        apply(editor, *batch)
    assert (indents(decided(editor))[1], decided(editor).labels[1]) == ((26, -26), "(a)")
    assert indents(decided(editor, accept=False)) == [(None, None), (40, None)]


def test_own_new_blocks_can_be_changed_and_deleted_one_by_one():
    editor = Editor.of("Start.", "End.")
    apply(editor, insert("after", block_id=0, markdown="One fee.\n\nTwo.\n\nThree."))
    apply(editor, insert("before", block_id=1, text="(b)\t"), edit("fee", "sum"), delete(block_id=2))
    apply(editor, edit("One sum", "One price"))
    assert decided(editor).texts == ["Start.", "(b) One price.", "Three.", "End."]
    assert "Two" not in Editor(editor.document.save()).document.read()
    editor.reject("s1")
    assert (editor.texts, editor.cards) == (["Start.", "End."], [])


def test_an_own_replacement_can_be_edited_and_its_block_deleted():
    editor = Editor.of("Pay in 14 days.", "End.")
    apply(editor, edit("14", "30"))
    apply(editor, edit("in 30 days", "in 45 days"))
    assert Editor(editor.document.save()).redline[0] == "Pay in [-14-]{+45+} days."
    apply(editor, delete(block_id=0))
    assert decided(editor).texts == ["End."]
    assert decided(editor, accept=False).texts == ["Pay in 14 days.", "End."]


def test_restoring_own_deleted_words_cannot_double_them():
    editor = Editor.of("Pay all fees.")
    apply(editor, delete("all "))
    apply(editor, edit("Pay fees", "Pay all fees"))
    editor.reject("s1")
    assert editor.redline == ["Pay all fees."]


@pytest.mark.parametrize("is_new", [False, True])
@pytest.mark.parametrize(
    "command",
    [
        edit("fee", "fees"),
        edit("fee", "late fee"),
        edit("fee", "fee and costs", occurrence="all"),
        insert("after", find="fee", text=" due"),
        insert("before", block_id=1, text="Then: "),
        insert("after", block_id=1, text=" Now."),
    ],
)
def test_a_command_that_is_sent_again_does_not_double_its_text(command, is_new):
    editor = Editor.of("Start.", "End." if is_new else "Pay the fee.")
    if is_new:
        apply(editor, insert("after", block_id=0, markdown="Pay the fee.\n\nMore."))
    apply(editor, command)
    texts = editor.texts
    assert editor.send_one(command).status == "overlap_conflict"
    assert editor.texts == texts


def test_the_advice_on_withdrawing_works_in_one_batch():
    editor = Editor.of("Start.", "End.")
    apply(editor, insert("after", block_id=0, markdown="One.\n\nTwo."))
    apply(editor, edit("One", "First"))
    apply(editor, edit("First", "Last"))
    advice = editor.send_one(withdraw("s1")).message.partition("Withdraw")[2]
    named = re.findall(r"s\d", advice)
    assert named == ["s3", "s2", "s1"]
    apply(editor, *map(withdraw, named))
    assert (editor.redline, editor.cards) == (["Start.", "End."], [])
