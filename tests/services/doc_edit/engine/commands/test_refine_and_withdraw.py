"""`refine` and `withdraw`."""

import pytest

from chambers_docedit.engine.planner.results import Status
from tests.support.editing import ReplicaEditor, delete, edit, insert, refine, restyle, withdraw
from tests.support.laws import send_and_check_laws, shape


@pytest.fixture
def desk() -> ReplicaEditor:
    return ReplicaEditor.of("Pay within 14 days of the invoice.", "Second.")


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
def test_refine_changes_the_proposal_and_keeps_its_id(desk, command, replace, marked):
    made = desk.send_one(command).diff_suggestion_id
    [result] = send_and_check_laws(desk, [refine(made, replace)])
    assert (result.status, result.diff_suggestion_id, desk.redline[0]) == (Status.APPLIED, made, marked)
    assert not any(card.disturbed or card.id != made for card in desk.cards)


def test_refine_will_not_guess_which_of_several_stretches_is_meant(desk):
    made = desk.send_one(edit("14 days of the invoice", "30 days of the receipt")).diff_suggestion_id
    assert desk.send_one(refine(made, "45")).status == Status.UNSUPPORTED
    send_and_check_laws(desk, [refine(made, "45 days of the delivery")])
    assert desk.texts[0] == "Pay within 45 days of the delivery."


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
def test_withdraw_takes_back_any_kind(desk, command):
    before = shape(desk.document)
    made = desk.send_one(command).diff_suggestion_id
    send_and_check_laws(desk, [withdraw(made)])
    assert (shape(desk.document), desk.cards) == (before, [])
    assert ReplicaEditor(desk.export()).texts == desk.texts


def test_an_id_is_not_given_again_after_a_withdrawal(desk):
    made = desk.send_one(edit("14", "30")).diff_suggestion_id
    desk.send_one(withdraw(made))
    assert desk.send_one(edit("14", "21")).diff_suggestion_id != made


def test_what_someone_has_built_on_cannot_be_withdrawn(desk):
    made = desk.send_one(edit("14", "30")).diff_suggestion_id
    counter = desk.send_one(edit("30", "21"), author="Alice").diff_suggestion_id
    result = desk.send_one(withdraw(made))
    assert (result.status, result.suggestion_id) == (Status.OVERLAP_CONFLICT, counter)
