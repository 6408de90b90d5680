from itertools import permutations, product

import pytest

from chambers_core.errors import Conflict, NotFound
from chambers_docedit.engine.planner.results import Status
from chambers_docedit.engine.review.selection import SelectOne, plan_decision
from tests.support.editing import ReplicaEditor, edit, insert, refine, withdraw
from tests.support.typists import Typist
from tests.support.word_files import run

THEIRS = 'w:author="Opponent" w:date="2026-12-01T10:00:00Z"'
THEIR_REDLINE = (
    f'<w:p>{run("Notice of ")}<w:del w:id="1" {THEIRS}><w:r><w:delText>60</w:delText></w:r></w:del>'
    f'<w:ins w:id="2" {THEIRS}>{run("180")}</w:ins>{run(" days.")}</w:p>'
)


def countered() -> ReplicaEditor:
    desk = ReplicaEditor.of(THEIR_REDLINE)
    desk.send_one(edit("180", "90"))
    return desk


def typed(desk: ReplicaEditor, after: str, key: str, **how) -> None:
    typist = Typist(desk.replica.snapshot())
    typist.type_after(after, key, **how)
    desk.push(typist.push())


def test_an_imported_deletion_and_the_insertion_beside_it_are_one_suggestion():
    [card] = ReplicaEditor.of(THEIR_REDLINE).cards
    assert (card.author, card.kind, card.original_text, card.suggested_text) == (
        "Opponent",
        "replace",
        "60",
        "180",
    )


def test_a_counter_is_layered_on_their_insertion():
    assert countered().redline == ["Notice of [-60-]{+[-180-]90+} days."]


@pytest.mark.parametrize("through_word", [False, True])
def test_no_decisions_on_layers_leave_a_number_that_nobody_proposed(through_word):
    def fresh() -> ReplicaEditor:
        return ReplicaEditor(countered().export()) if through_word else countered()

    outcomes = set()
    for order, verdicts in product(
        permutations(card.id for card in fresh().cards), product((True, False), repeat=2)
    ):
        desk = fresh()
        for suggestion_id, accept in zip(order, verdicts, strict=True):
            if desk.document.suggestion_nodes(suggestion_id):
                (desk.accept if accept else desk.reject)(suggestion_id)
            outcomes.add(desk.texts[0])
    assert outcomes == {f"Notice of {days} days." for days in (60, 180, 90)}


def test_decisions_by_revision_and_by_author():
    desk = ReplicaEditor.of("a b c d")
    desk.send(edit("a", "1"), edit("b", "2"))
    desk.send(edit("c", "3"))
    desk.send(edit("d", "4"), author="Alice")
    desk.reject(revision_id=desk.cards[0].revision_id)
    desk.accept(author="Lawrence")
    assert desk.redline == ["a b 3 [-d-]{+4+}"]
    with pytest.raises(NotFound):
        desk.accept(author="Nobody")


@pytest.mark.parametrize("change", ["refined", "countered", "typed in"])
def test_a_lawyer_accepts_only_what_they_saw(change):
    desk = ReplicaEditor.of("Pay in 14 days.")
    made = desk.send_one(edit("14", "30")).diff_suggestion_id
    shown = SelectOne(made, desk.cards[0].hash)
    assert plan_decision(desk.document, shown, accept=True).decided == [made]
    if change == "refined":
        desk.send_one(refine(made, "300"))
    elif change == "countered":
        desk.send_one(edit("30", "21"), author="Alice")
    else:
        typed(desk, "3", "0", inherit=True)
    with pytest.raises(Conflict):
        plan_decision(desk.document, shown, accept=True)


def test_a_disturbed_suggestion_waits_for_a_decision_of_its_own():
    desk = ReplicaEditor.of("Pay in 14 days, or sue.")
    disturbed, other = (
        each.diff_suggestion_id for each in desk.send(edit("14", "30"), edit("sue", "mediate"))
    )
    typed(desk, "3", "6", inherit=True)
    assert [(card.suggested_text, card.disturbed) for card in desk.cards] == [
        ("360", True),
        ("mediate", False),
    ]
    for command in (refine(disturbed, "45"), withdraw(disturbed)):
        assert desk.send_one(command).status == Status.OVERLAP_CONFLICT
    assert desk.accept()[1:] == ([other], [disturbed])
    desk.accept(disturbed)
    assert desk.redline == ["Pay in 360 days, or mediate."]


def test_rejecting_a_new_paragraph_keeps_what_a_person_typed_in_it():
    desk = ReplicaEditor.of("First.", "Last.")
    made = desk.send_one(insert("after", block_id=0, markdown="Proposed.")).diff_suggestion_id
    typed(desk, "Proposed.", "Mine.")
    desk.reject(made)
    assert desk.texts == ["First.", "Mine.", "Last."]


def test_typing_into_a_paragraph_as_it_is_withdrawn_is_kept():
    desk = ReplicaEditor.of("First.", "Last.")
    made = desk.send_one(insert("after", block_id=0, markdown="Proposed.")).diff_suggestion_id
    typist = Typist(desk.replica.snapshot())
    typist.type_after("Prop", "Mine.")
    desk.send_one(withdraw(made))
    desk.push(typist.push())
    assert ReplicaEditor(desk.export()).redline == desk.redline == ["First.", "Mine.", "Last."]


@pytest.mark.parametrize("ending", ["accept", "reject", "withdraw"])
def test_typing_that_crosses_with_a_decision_never_marks_the_rest_of_the_paragraph(ending):
    desk = ReplicaEditor.of(f"<w:p>{run('Pay ')}{run('the fees', '<w:b/>')}{run(' now.')}</w:p>")
    made = desk.send_one(insert("before", find="the fees", text="half of ")).diff_suggestion_id
    typist = Typist(desk.replica.snapshot())
    typist.type_after("ha", "X")
    desk.send_one(withdraw(made)) if ending == "withdraw" else getattr(desk, ending)(made)
    desk.push(typist.push())
    assert desk.redline == ["Pay haXlf of the fees now." if ending == "accept" else "Pay Xthe fees now."]
