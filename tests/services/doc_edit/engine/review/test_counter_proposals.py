"""Our changes beside the other side's."""

import pytest

from chambers_docedit.engine.review.decision import SelectOne, plan_decision
from tests.support.editing import Editor, delete, edit, insert, refine, restyle
from tests.support.laws import send_and_check_laws
from tests.support.word_checks import paragraph_texts

CLAUSE = "Pay in 60 days, unless agreed."


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize(
    ("theirs", "ours"),
    [
        (delete("60"), edit("in days", "in 90 days")),
        (delete("60"), insert("after", find="Pay in", text=" ninety")),
        (delete("60"), edit("days", "9 weeks")),
        (edit("60", "180"), insert("after", find="180", text=".5")),
        (insert("before", find="60", text="1"), insert("after", find="160", text=",000")),
        (delete(", unless agreed"), edit("days.", "days, unless agreed.")),
        (delete(", unless agreed"), edit("days.", "days, unless waived in writing.")),
        (delete(block_id=0), insert("after", block_id=0, markdown=CLAUSE)),
    ],
)
def test_no_one_decision_leaves_what_nobody_proposed(theirs, ours, saved):
    editor = Editor.of(CLAUSE, "End.")
    editor.send_one(theirs, author="Ann")
    send_and_check_laws(editor, [ours], plain=False)
    editor = Editor(editor.export()) if saved else editor
    by = {card.author: card for card in editor.cards}
    assert (by["Lawrence"].accepted_with, by["Ann"].accepted_with) == ([by["Ann"].id], [])
    assert (
        len(
            plan_decision(
                editor.mirror.document, SelectOne(by["Ann"].id, by["Ann"].hash), accept=False
            ).decided
        )
        == 2
    )
    editor.reject(by["Ann"].id)
    assert (editor.texts, editor.cards) == ([CLAUSE, "End."], [])


def test_neighbours_that_make_sense_apart_are_decided_apart():
    editor = Editor.of(CLAUSE)
    editor.send_one(edit("60", "180"), author="Ann")
    send_and_check_laws(editor, [insert("before", find="days", text="business ")])
    editor.reject("s1")
    assert editor.texts == ["Pay in 60 business days, unless agreed."]


@pytest.mark.parametrize("saved", [False, True])
@pytest.mark.parametrize("accept", [False, True])
def test_our_text_follows_their_pending_bold_either_way(accept, saved):
    editor = Editor.of("The laws of New York apply.")
    editor.send_one(restyle(None, "bold", block_id=0), author="Ann")
    send_and_check_laws(editor, [edit("New York", "Ohio"), insert("after", find="laws", text=" only")])
    send_and_check_laws(editor, [refine("s2", "Delaware"), refine("s3", " and rules")])
    editor = Editor(editor.export()) if saved else editor
    [theirs] = [card for card in editor.cards if card.author == "Ann"]
    assert not theirs.disturbed
    (editor.accept if accept else editor.reject)(theirs.id)
    assert editor.texts == ["The laws and rules of Delaware apply."]
    assert {"bold" in span.marks for span in editor.blocks[0].runs} == {accept}


@pytest.mark.parametrize("second_author", ["Lawrence", "Ann"])
def test_two_replacements_of_one_text_are_not_concatenated(second_author):
    editor = Editor.of("Pay in 60 days")
    together = editor.send(edit("60", "180"), edit("60", "90"))
    assert [result.status for result in together] == ["applied", "overlap_conflict"]
    editor.send_one(edit("180", "90"), author=second_author)
    assert paragraph_texts(editor.export(), "accept") == ["Pay in 90 days"]
    assert paragraph_texts(editor.export(), "reject") == ["Pay in 60 days"]


def countered(ours: str, theirs: dict) -> tuple[Editor, str, str]:
    editor = Editor.of("Pay within 30 days of the invoice.", "Then sue.")
    first = editor.send_one(edit("30", ours)).diff_suggestion_id
    return editor, first, editor.send_one(theirs, author="Ann").diff_suggestion_id


@pytest.mark.parametrize(
    ("ours", "theirs", "answer", "reads"),
    [
        ("15", edit("15", "25"), edit("within 25 days", "within 20 days"), "within 20 days"),
        ("15", edit("15", "25"), edit("within 25 days", "after three weeks"), "after three weeks"),
        ("15", edit("15", "25"), edit("within 25", "within 20", occurrence="all"), "within 20 days"),
        ("15", edit("15", "25"), edit("within 25", "within about 25"), "within about 25 days"),
        ("15", edit("15", "25"), insert("after", find="within 25", text=" clear"), "within 25 clear days"),
        ("15", edit("15", "25"), delete("within 25 days"), "Pay of"),
        ("15", edit("15", "25"), delete(block_id=0), ""),
        ("15", delete("15"), edit("within days", "within 20 days"), "within 20 days"),
        ("15 clear", edit("15", "25"), edit("25 clear days", "20 clear days"), "within 20 clear days"),
    ],
)
def test_a_counter_to_our_change_can_be_countered(ours, theirs, answer, reads):
    editor, _, _ = countered(ours, theirs)
    assert [each.status for each in send_and_check_laws(editor, [answer])] == ["applied"]
    assert reads in editor.texts[0]
    assert not any(card.disturbed for card in editor.cards)


@pytest.mark.parametrize("accept", [False, True])
def test_the_advice_works_when_some_of_our_countered_words_remain(accept):
    editor, ours, theirs = countered("15 clear", edit("15", "25"))
    assert f"accept or reject {theirs} first" in editor.send_one(edit("clear", "working")).message
    assert f"decide {theirs} first" in editor.send_one(refine(ours, "15 working")).message
    (editor.accept if accept else editor.reject)(theirs)
    assert (
        editor.send_one(edit("clear", "working") if accept else refine(ours, "15 working")).status
        == "applied"
    )


def test_a_conflict_names_our_latest_answer_which_can_be_refined():
    editor, _, _ = countered("15", edit("15", "25"))
    latest = editor.send_one(edit("within 25 days", "within 20 days")).diff_suggestion_id
    assert editor.send_one(edit("20 days", "within 20 days")).suggestion_id == latest
    editor.send_one(refine(latest, "22"))
    assert editor.texts[0] == "Pay within 22 days of the invoice."
