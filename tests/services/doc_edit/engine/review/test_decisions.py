from itertools import permutations, product

import pytest

from chambers_core.errors import NotFound
from tests.support.editing import Editor, edit
from tests.support.word_files import run

THEIRS = 'w:author="Opponent" w:date="2026-12-01T10:00:00Z"'
THEIR_REDLINE = (
    f'<w:p>{run("Notice of ")}<w:del w:id="1" {THEIRS}><w:r><w:delText>60</w:delText></w:r></w:del>'
    f'<w:ins w:id="2" {THEIRS}>{run("180")}</w:ins>{run(" days.")}</w:p>'
)


def countered() -> Editor:
    editor = Editor.of(THEIR_REDLINE)
    editor.send_one(edit("180", "90"))
    return editor


def test_an_imported_deletion_and_the_insertion_beside_it_are_one_suggestion():
    [card] = Editor.of(THEIR_REDLINE).cards
    assert (card.author, card.kind, card.original_text, card.suggested_text) == (
        "Opponent",
        "replace",
        "60",
        "180",
    )


def test_a_counter_proposal_is_tracked_over_their_insertion():
    assert countered().redline == ["Notice of [-60-]{+[-180-]90+} days."]


@pytest.mark.parametrize("through_word", [False, True])
def test_no_decisions_on_dependent_suggestions_leave_a_number_that_nobody_proposed(through_word):
    def fresh() -> Editor:
        return Editor(countered().export()) if through_word else countered()

    outcomes = set()
    for order, decisions in product(
        permutations(card.id for card in fresh().cards), product((True, False), repeat=2)
    ):
        editor = fresh()
        for suggestion_id, accept in zip(order, decisions, strict=True):
            if suggestion_id in {card.id for card in editor.cards}:
                (editor.accept if accept else editor.reject)(suggestion_id)
            outcomes.add(editor.texts[0])
    assert outcomes == {f"Notice of {days} days." for days in (60, 180, 90)}


def test_decisions_by_revision_and_by_author():
    editor = Editor.of("a b c d")
    editor.send(edit("a", "1"), edit("b", "2"))
    editor.send(edit("c", "3"))
    editor.send(edit("d", "4"), author="Alice")
    editor.reject(revision_id=editor.cards[0].revision_id)
    editor.accept(author="Lawrence")
    assert editor.redline == ["a b 3 [-d-]{+4+}"]
    with pytest.raises(NotFound):
        editor.accept(author="Nobody")
