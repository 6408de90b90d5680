"""`refine` and `withdraw`."""

import pytest

from chambers_docedit import Status
from tests.support.editing import Editor, delete, edit, insert, refine, restyle, withdraw
from tests.support.laws import send_and_check_laws, shape


@pytest.fixture
def editor() -> Editor:
    return Editor.of("Pay within 14 days of the invoice.", "Second.")


@pytest.mark.parametrize(
    ("command", "replace", "marked"),
    [
        (edit("14", "30"), "45", "Pay within [-14-]{+45+} days of the invoice."),
        (edit("14 days", "30 days"), "45 days", "Pay within [-14-]{+45+} days of the invoice."),
        (edit("14", "30"), "", "Pay within [-14-] days of the invoice."),
        (edit("14", "30"), "14", "Pay within 14 days of the invoice."),
        (delete("14"), "30", "Pay within [-14-]{+30+} days of the invoice."),
        (
            insert("after", find="14", text=" working"),
            " clear",
            "Pay within 14{+ clear+} days of the invoice.",
        ),
    ],
)
def test_refine_changes_the_proposal_and_keeps_its_id(editor, command, replace, marked):
    made = editor.send_one(command).diff_suggestion_id
    [result] = send_and_check_laws(editor, [refine(made, replace)])
    assert (result.status, result.diff_suggestion_id, editor.redline[0]) == (Status.APPLIED, made, marked)
    assert not any(card.disturbed or card.id != made for card in editor.cards)


def test_refine_will_not_guess_which_of_several_ranges_is_meant(editor):
    made = editor.send_one(edit("14 days of the invoice", "30 days of the receipt")).diff_suggestion_id
    assert editor.send_one(refine(made, "45")).status == Status.UNSUPPORTED
    send_and_check_laws(editor, [refine(made, "45 days of the delivery")])
    assert editor.texts[0] == "Pay within 45 days of the delivery."


@pytest.mark.parametrize(
    "command",
    [
        edit("14", "30"),
        delete(block_id=0),
        insert("after", block_id=0, markdown="New.\n\n| a | b |\n| - | - |\n| 1 | 2 |"),
        restyle("Pay", "bold"),
        {"type": "set_block", "block_id": 0, "kind": "heading"},
        {"type": "list_op", "block_id": 0, "through_block_id": 1, "op": "wrap_ordered"},
    ],
)
def test_withdraw_undoes_any_kind_of_suggestion(editor, command):
    before = shape(editor.mirror.document)
    made = editor.send_one(command).diff_suggestion_id
    send_and_check_laws(editor, [withdraw(made)])
    assert (shape(editor.mirror.document), editor.cards) == (before, [])
    assert Editor(editor.export()).texts == editor.texts


def test_an_id_is_not_given_again_after_a_withdrawal(editor):
    made = editor.send_one(edit("14", "30")).diff_suggestion_id
    editor.send_one(withdraw(made))
    assert editor.send_one(edit("14", "21")).diff_suggestion_id != made


def test_a_suggestion_that_another_depends_on_cannot_be_withdrawn(editor):
    made = editor.send_one(edit("14", "30")).diff_suggestion_id
    counter = editor.send_one(edit("30", "21"), author="Alice").diff_suggestion_id
    result = editor.send_one(withdraw(made))
    assert (result.status, result.suggestion_id) == (Status.OVERLAP_CONFLICT, counter)
