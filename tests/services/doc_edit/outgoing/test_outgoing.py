"""What the other side sees, case by case."""

from random import Random

import pytest

from chambers_core.errors import Conflict, NotFound
from chambers_docedit import Document
from tests.services.doc_edit.negotiation import add_comment
from tests.support.editing import Editor, delete, edit, insert, restyle, word_file
from tests.support.ooxml_sdk import new_sdk_errors
from tests.support.outgoing import LoggedEditor, decide_authors
from tests.support.word_checks import outline, paragraph_texts, revision_authors
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import cell, note_reference, p, revision, row, table, tag

CAP = word_file("The cap is £500,000 a year.", "Pay within 30 days.")
THEIRS = word_file(
    p("Pay within ", revision("del", run("30")), revision("ins", run("21")), " days."),
    p("Interest is ", revision("ins", run("compound "), by="Bo"), "8%."),
    p(revision("ins", run("No refunds."), by="Cy"), mark=revision("ins", by="Cy")),
    "End.",
)


def cards(data: bytes) -> list[tuple[str, str, str]]:
    return [(each.author, each.original_text, each.suggested_text) for each in Document(data).suggestions()]


@pytest.mark.parametrize("origin", ["theirs", ""])
def test_a_superseded_figure_goes_out_as_one_change_by_its_last_author(origin):
    editor = LoggedEditor(CAP, origin)
    editor.send(edit("£500,000", "£750,000"), author="Ada")
    editor.send(edit("£750,000", "£2,000,000"), author="Bob")
    assert cards(editor.outgoing()) == [("Bob", "500,000", "2,000,000")]


def test_accepted_and_typed_changes_are_tracked_and_a_change_taken_back_is_not():
    editor = LoggedEditor(CAP)
    editor.send(edit("500,000", "750,000"), edit("a year", "in total"))
    editor.accept()
    editor.send(edit("in total", "a year"), author="Bob")
    editor.type_directly(lambda typist: typist.type_after("30 ", "business "))
    assert cards(editor.outgoing()) == [("Lawrence", "500,000", "750,000"), ("Alice", "", "business ")]


@pytest.mark.parametrize("formatted", [2, 3])
def test_a_new_format_on_a_final_paragraph_that_was_sent_is_under_its_own_author(formatted):
    editor = LoggedEditor(CAP)
    editor.send(insert("after", block_id=1, markdown="No refunds."), author="Ada")
    editor.send(insert("after", block_id=2, markdown="No set-off."), author="Cy")
    editor.mark_sent()
    editor.send({"type": "set_block", "block_id": formatted, "attrs": {"textAlign": "center"}}, author="Bob")
    sent = editor.outgoing()
    assert revision_authors(sent) == {"Ada", "Bob", "Cy"}
    assert b"center" not in unzip_parts(decide_authors(sent, {"Bob"}, "reject"))["word/document.xml"]


def test_the_same_word_is_under_each_of_its_authors():
    editor = LoggedEditor(word_file("Pay in 30 days, or else repay in 45 days.", "Notice is 14 days."))
    editor.send(edit("Pay in 30", "Pay in 14"), edit("is 14", "is 30"))
    editor.send(edit("repay in 45", "repay in 14"), author="Bob")
    editor.send(edit("Notice", "Warning"), delete("or else "), author="Cy")
    editor.reject(author="Cy")
    editor.accept()
    assert cards(editor.outgoing()) == [
        ("Lawrence", "30", "14"),
        ("Bob", "45", "14"),
        ("Lawrence", "14", "30"),
    ]


def test_two_peoples_changes_with_one_short_word_between_stay_apart():
    editor = LoggedEditor(word_file("The term is one year."))
    editor.send(edit("one year", "two years"))
    editor.accept()
    editor.type_directly(lambda typist: typist.type_after("term ", "of the lease "))
    assert [author for author, _, _ in cards(editor.outgoing())] == ["Alice", "Lawrence"]
    assert Editor(editor.outgoing()).redline == ["The term {+of the lease +}is [-one year-]{+two years+}."]


def test_a_colleagues_split_format_or_rejected_deletion_takes_over_no_words():
    editor = LoggedEditor(
        word_file("One two three. Four five six.", "Kept.", "Gone.", "Also removed.", "End.")
    )
    editor.type_directly(lambda typist: typist.type_after("five ", "typed "))
    editor.send(delete("typed "), author="Cy")
    editor.person = "Dee"
    editor.reject()
    editor.send(delete(block_id=2), restyle("two", "bold"), author="Ada")
    editor.send(delete(block_id=3), {"type": "split", "find": "Four"}, author="Bob")
    editor.accept()
    found = [(author, (old + new).strip()) for author, old, new in cards(editor.outgoing())]
    assert [author for author, _ in found] == ["Ada", "Bob", "Alice", "Ada", "Bob"], found


@pytest.mark.parametrize("rest", [p("End."), ""])
@pytest.mark.parametrize("alignment", ["right", None])
def test_rejecting_our_paragraph_format_leaves_theirs_pending(alignment, rest):
    theirs = tag("jc", val="center") + revision("pPrChange", tag("pPr"))
    editor = LoggedEditor(original := docx(p("Start.") + tag("p", tag("pPr", theirs) + run("Title")) + rest))
    editor.reject()
    if alignment:
        editor.send({"type": "set_block", "block_id": 1, "attrs": {"textAlign": alignment}}, author="Alice")
    for _ in range(2):
        sent = editor.outgoing()
        [accepted], [stored] = (outline(each, "accept").values() for each in (sent, editor.export()))
        # Word cannot remove the last mark of a story, so that stays as an empty line.
        assert accepted == stored if rest else accepted[:5] == stored[:5]
        for decision in ("accept", "reject"):
            assert outline(decide_authors(sent, {"Alice"}, "reject"), decision) == outline(original, decision)
        editor.mark_sent()


def test_their_changes_are_applied_answered_or_left_as_we_decided():
    editor = LoggedEditor(THEIRS)
    editor.reject(author="Ann")
    editor.accept(author="Bo")
    assert Editor(sent := editor.outgoing()).redline == [
        "Pay within [-30-]{+[-21-]30+} days.",
        "Interest is compound 8%.",
        "{+No refunds.¶+}",
        "End.",
    ]
    assert revision_authors(sent) == {"Ann", "Cy", "Alice"}


def test_what_was_sent_stays_tracked_and_a_later_figure_goes_over_it():
    editor = LoggedEditor(CAP)
    editor.send(edit("500,000", "750,000"), edit("30", "45"))
    editor.mark_sent()
    editor.accept()
    editor.send(edit("750,000", "900,000"), author="Ada")
    editor.send(edit("900,000", "800,000"), author="Bob")
    assert Editor(editor.outgoing()).redline == [
        "The cap is £[-500,000-]{+[-750,000-]800,000+} a year.",
        "Pay within [-30-]{+45+} days.",
    ]


def test_a_typed_suggestion_that_grows_after_it_was_sent_is_tracked_in_full():
    editor, random = LoggedEditor(CAP), Random(1)
    for _ in range(6):
        editor.type_suggestion(random, "t1.alice")
        sent = editor.outgoing()
        assert paragraph_texts(sent, "accept") == paragraph_texts(editor.export(), "accept")
        assert paragraph_texts(sent, "reject") == paragraph_texts(CAP)
        assert revision_authors(sent) == {"Alice"}
        editor.mark_sent()


def test_our_draft_shows_no_earlier_text_and_refuses_to_decide_for_others():
    editor = LoggedEditor(THEIRS, "ours", ["Ann", "Bo"])
    editor.send(edit("8%", "4%"))
    with pytest.raises(Conflict, match="changes by Cy came in the file"):
        editor.outgoing()
    editor.reject(author="Cy")
    with pytest.raises(Conflict, match="nobody has decided the suggestions by Lawrence"):
        editor.outgoing()
    editor.accept(author="Lawrence")
    assert Editor(editor.outgoing()).redline == ["Pay within 21 days.", "Interest is compound 4%.", "End."]
    editor.mark_sent()
    editor.send(edit("4%", "5%"), author="Ada")
    assert cards(editor.outgoing()) == [("Ada", "4", "5")]


@pytest.mark.parametrize("origin", ["theirs", "ours"])
def test_a_comment_whose_paragraph_is_rejected_goes_out_on_that_paragraph_or_not_at_all(origin):
    editor = LoggedEditor(THEIRS, origin, ["Ann", "Bo"])
    editor.send(insert("after", block_id=0, markdown="Our new clause."), author="Ada")
    editor.send(*(add_comment(f"On {each}", each, audience="external") for each in ("refunds", "new clause")))
    editor.reject(author="Cy")
    editor.reject(author="Ada")
    found = [(each.text, each.quote) for each in Document(editor.outgoing()).comments()]
    assert found == ([("On refunds", "No refunds.")] if origin == "theirs" else [])


def test_every_kind_of_decided_change_gives_a_valid_file_that_rejects_to_the_baseline(tmp_path):
    centred = tag("jc", val="center") + revision("tblPrChange", tag("tblPr"))
    struck = row(cell(p(revision("del", run("Rate")))), properties=tag("cantSplit") + revision("del"))
    original = docx(
        p("First", note_reference(), " clause, and more.")
        + p(run("Bold", tag("b") + revision("rPrChange", tag("rPr"))), " words here.")
        + table(row("Fee"), struck, row("Tax"), properties=centred)
        + p("One two three. Four five six.")
        + p("Last clause."),
        footnotes=tag("footnote", p("A note."), id=1),
        header=p("Draft one"),
    )
    editor = LoggedEditor(original)
    editor.reject(author="Ann")
    results = editor.send(
        delete(block_id=0),
        edit("Draft one", "Draft two"),
        restyle("words", "italic"),
        {"type": "split", "find": "Four"},
        {"type": "table_op", "op": "insert_row_after", "find": "Tax", "cells": ["Duty"]},
        insert("after", block_id=6, markdown="Added."),
    )
    assert {each.status for each in results} == {"applied"}
    editor.accept()
    (tmp_path / "sent.docx").write_bytes(sent := editor.outgoing("Achebe LLP"))
    assert revision_authors(sent) == {"Ann", "Achebe LLP"}
    assert "One two three. {+¶+}" in Editor(sent).redline
    assert outline(decide_authors(sent, {"Achebe LLP"}, "reject"), "accept") == outline(original, "accept")
    # The oracle empties a deleted note, where Word removes it.
    emptied = {"word/footnotes.xml": ["footnote[id=1]", "  p"]}
    assert outline(sent, "accept") == outline(editor.export(), "accept") | emptied
    assert new_sdk_errors(original, sent) == []


def test_a_rejection_that_word_cannot_track_is_refused():
    editor = LoggedEditor(docx(table(row(cell("Fee", revision("cellMerge", vMerge="rest")))) + p("End.")))
    editor.reject()
    with pytest.raises(Conflict, match="would not be true"):
        editor.outgoing()


def test_an_uploaded_internal_copy_with_no_origin_shows_no_superseded_figure():
    (first := Editor(CAP)).send(edit("500,000", "750,000"))
    editor = LoggedEditor(first.export(with_internal=True), origin="")
    editor.send(edit("750,000", "900,000"))
    assert Editor(editor.outgoing()).redline[0] == "The cap is £[-500,000-]{+900,000+} a year."
    editor = LoggedEditor(first.export(with_internal=True), origin="")
    editor.send(edit("750,000", "900,000"), author="Bob")
    with pytest.raises(Conflict, match="by Lawrence that Bob replaced"):
        editor.outgoing()


def test_a_file_with_no_history_loses_a_superseded_figure_once_our_authors_are_named():
    editor = Editor(CAP)
    editor.send(edit("500,000", "750,000"), author="Ada")
    editor.send(edit("750,000", "2,000,000"), author="Bob")
    assert Editor(editor.document.save()).redline[0] == "The cap is £[-500,000-]{+2,000,000+} a year."
    document = Document(editor.export(with_internal=True))
    with pytest.raises(Conflict, match="by Ada that Bob replaced"):
        document.save()
    with pytest.raises(NotFound, match="Ana"):
        document.export(["Ana", "Bob"])
    sent = document.export(["Ada", "Bob"], author="Achebe LLP")
    assert Editor(sent).redline[0] == "The cap is £[-500,000-]{+2,000,000+} a year."
    assert revision_authors(sent) == {"Achebe LLP"}
