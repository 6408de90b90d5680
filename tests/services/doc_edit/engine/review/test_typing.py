"""Decisions on suggestions that someone is typing in."""

import pytest

from chambers_core.errors import Conflict
from chambers_docedit import Status
from chambers_docedit.engine.review.decision import SelectOne, plan_decision
from tests.support.editing import ReplicaEditor, edit, insert, refine, withdraw
from tests.support.typists import Typist
from tests.support.word_files import run


def typed(editor: ReplicaEditor, after: str, key: str, **how) -> None:
    typist = Typist(editor.replica.snapshot())
    typist.type_after(after, key, **how)
    editor.push(typist.push())


@pytest.mark.parametrize("change", ["refined", "countered", "typed in"])
def test_a_lawyer_accepts_only_what_they_saw(change):
    editor = ReplicaEditor.of("Pay in 14 days.")
    made = editor.send_one(edit("14", "30")).diff_suggestion_id
    shown = SelectOne(made, editor.cards[0].hash)
    assert plan_decision(editor.document, shown, accept=True).decided == [made]
    if change == "refined":
        editor.send_one(refine(made, "300"))
    elif change == "countered":
        editor.send_one(edit("30", "21"), author="Alice")
    else:
        typed(editor, "3", "0", inherit=True)
    with pytest.raises(Conflict):
        plan_decision(editor.document, shown, accept=True)


def test_a_disturbed_suggestion_waits_for_a_decision_of_its_own():
    editor = ReplicaEditor.of("Pay in 14 days, or sue.")
    disturbed, other = (
        each.diff_suggestion_id for each in editor.send(edit("14", "30"), edit("sue", "mediate"))
    )
    typed(editor, "3", "6", inherit=True)
    assert [(card.suggested_text, card.disturbed) for card in editor.cards] == [
        ("360", True),
        ("mediate", False),
    ]
    for command in (refine(disturbed, "45"), withdraw(disturbed)):
        assert editor.send_one(command).status == Status.OVERLAP_CONFLICT
    assert editor.accept()[1:] == ([other], [disturbed])
    editor.accept(disturbed)
    assert editor.redline == ["Pay in 360 days, or mediate."]


def test_rejecting_a_new_paragraph_keeps_what_a_person_typed_in_it():
    editor = ReplicaEditor.of("First.", "Last.")
    made = editor.send_one(insert("after", block_id=0, markdown="Proposed.")).diff_suggestion_id
    typed(editor, "Proposed.", "Mine.")
    editor.reject(made)
    assert editor.texts == ["First.", "Mine.", "Last."]


def test_typing_into_a_paragraph_as_it_is_withdrawn_is_kept():
    editor = ReplicaEditor.of("First.", "Last.")
    made = editor.send_one(insert("after", block_id=0, markdown="Proposed.")).diff_suggestion_id
    typist = Typist(editor.replica.snapshot())
    typist.type_after("Prop", "Mine.")
    editor.send_one(withdraw(made))
    editor.push(typist.push())
    assert ReplicaEditor(editor.export()).redline == editor.redline == ["First.", "Mine.", "Last."]


@pytest.mark.parametrize("ending", ["accept", "reject", "withdraw"])
def test_typing_that_crosses_with_a_decision_never_marks_the_rest_of_the_paragraph(ending):
    editor = ReplicaEditor.of(f"<w:p>{run('Pay ')}{run('the fees', '<w:b/>')}{run(' now.')}</w:p>")
    made = editor.send_one(insert("before", find="the fees", text="half of ")).diff_suggestion_id
    typist = Typist(editor.replica.snapshot())
    typist.type_after("ha", "X")
    editor.send_one(withdraw(made)) if ending == "withdraw" else getattr(editor, ending)(made)
    editor.push(typist.push())
    assert editor.redline == ["Pay haXlf of the fees now." if ending == "accept" else "Pay Xthe fees now."]
