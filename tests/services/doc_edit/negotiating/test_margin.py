"""`comment` and `respond`, and what of them leaves the firm."""

from itertools import pairwise

import pytest
from lxml import etree

from chambers_core.errors import Conflict, NotFound
from chambers_docedit.engine.document import Document
from chambers_docedit.engine.review.selection import SelectOne, plan_decision
from chambers_docedit.engine.views.options import ReadOptions
from chambers_docedit.engine.views.pages import render_view
from chambers_docedit.yjs.conversion import export_word_file
from chambers_word.markup.elements import W15
from chambers_word.tree import merge_attrs
from chambers_word.word_file import WordFile
from tests.services.doc_edit.negotiating.commands import note, respond
from tests.services.doc_edit.negotiating.drafts import REDLINED, SECRET, THEIRS, margin
from tests.support.corpus import corpus_files
from tests.support.editing import Desk, delete, edit, withdraw
from tests.support.laws import send_lawfully
from tests.support.word_checks import new_audit_errors, outline, revision_authors
from tests.support.word_files import docx, unzipped, zipped
from tests.support.word_markup import PLACES, comment, commented, p, replaced, row, table
from tests.support.word_revisions import W


def read(desk, view="map"):
    return render_view(desk.document, ReadOptions(view=view), "v")


@pytest.mark.parametrize("place", PLACES)
def test_a_comment_is_internal_and_leaves_no_trace_unless_it_says_otherwise(place):
    desk = Desk(PLACES[place](p("in 14 days"), p("End")))
    first, _ = desk.send(note(SECRET, "14"), note("Also internal.", "End"))
    assert f'internal comment {first.comment_id} by Lawrence on "14": {SECRET}' in read(desk)
    assert desk.export() == desk.original

    desk.send(note("Too short.\nFar too short.", "14 days", audience="external"))
    sent = desk.export()
    assert [each["text"] for each in Desk(sent).document.comments.values()] == ["Too short.\nFar too short."]
    assert new_audit_errors(desk.original, sent) == []


def test_a_comment_may_be_on_what_its_batch_changes_and_follows_the_new_words():
    desk = Desk.of("Pay within 14 days.")
    results = send_lawfully(
        desk, [note("A month.", "14", block_id=0, audience="external"), edit("14", "30", block_id=0)]
    )
    assert [each.status for each in results] == ["applied"] * 2
    desk.accept()
    assert margin(Desk(desk.export())) == [("30", "A month.")]


def test_replies_are_threaded_in_word_and_only_the_external_ones_go_out():
    desk = Desk(THEIRS)
    [inner] = send_lawfully(desk, [note(SECRET, reply_to="1")])
    desk.send(note("It is usual.", reply_to=inner.comment_id, audience="external"))
    assert margin(desk) == [("Pay", "Too short", SECRET, "It is usual.")]
    assert margin(Desk(desk.export())) == [("Pay", "Too short", "It is usual.")]
    assert new_audit_errors(THEIRS, desk.export()) == []


def test_what_cannot_be_a_reply_is_invalid():
    desk = Desk.of("Pay")
    ours = desk.one(note(SECRET, "Pay")).comment_id
    results = desk.send(
        note("x", reply_to=ours, audience="external"),
        note("x", reply_to="7"),
        note("x"),
        note("x", "Pay", reply_to=ours),
    )
    assert [each.field for each in results] == ["audience", "reply_to", "block_id", "reply_to"]


@pytest.mark.parametrize(
    "command", [delete("14"), delete(block_id=1), {"type": "table_op", "op": "delete_row", "block_id": 1}]
)
def test_a_thread_outlives_its_text(command):
    desk = Desk(
        docx(
            p("Start")
            + table(row(f"<w:tc>{p(commented('Pay'), ' in 14 days')}</w:tc>"), row("Fee"))
            + p("End"),
            comments=comment(p("Why?")),
        )
    )
    desk.send(note("Short.", "14", audience="external"), command)
    desk.accept()
    assert ("14", "Short.") in margin(desk)
    assert sorted(each[1] for each in margin(Desk(desk.export()))) == ["Short.", "Why?"]
    assert new_audit_errors(desk.original, desk.export()) == []


def test_what_is_internal_stays_so_when_an_internal_file_is_opened_again():
    desk = Desk(THEIRS)
    desk.send(note(SECRET, "days"), note(SECRET, reply_to="1"), edit("14", "30", explanation=SECRET))
    within_firm = desk.export(with_internal=True)
    assert unzipped(within_firm)["word/comments.xml"].count(f"[Internal] {SECRET}".encode()) == 3

    sent = Desk(within_firm).export()
    assert not any(b"45." in part or b"90000" in part for part in unzipped(sent).values())
    assert outline(sent) == outline(desk.export())
    assert new_audit_errors(THEIRS, sent) == []


def test_a_colleagues_untagged_reply_to_an_internal_comment_is_internal():
    desk = Desk.of("Pay")
    desk.send(note("Agreed, 45.", reply_to=desk.one(note(SECRET, "Pay")).comment_id))
    answered = replaced(desk.export(with_internal=True), ("[Internal] Agreed", "Agreed"))
    assert not any("comment" in name for name in unzipped(Desk(answered).export()))


def test_so_is_a_reply_to_that_reply_as_libreoffice_nests_it():
    desk = Desk.of("Pay")
    first = desk.one(note(SECRET, "Pay")).comment_id
    for words in ("Agreed, 45.", "Agreed, or 40.", "Agreed, 40."):
        desk.send(note(words, reply_to=first))
    parts = unzipped(desk.export(with_internal=True))
    threads = etree.fromstring(parts["word/commentsExtended.xml"])
    for parent, reply in pairwise(threads):
        reply.set(W15 + "paraIdParent", parent.get(W15 + "paraId"))
    parts["word/commentsExtended.xml"] = etree.tostring(threads)
    parts["word/comments.xml"] = parts["word/comments.xml"].replace(b"[Internal] Agreed", b"Agreed")

    returned = Desk(zipped(parts))

    assert not any("comment" in name for name in unzipped(returned.export()))
    assert margin(returned) == [("Pay", SECRET, "Agreed, 45.", "Agreed, or 40.", "Agreed, 40.")]

    # Version 0.1.0 stored the deeper replies nested, and with no audience.
    file = WordFile(zipped(parts))
    stored, keys = dict(file.comments), sorted(file.comments, key=int)
    for parent, reply in pairwise(keys[1:]):
        stored[reply] = merge_attrs(stored[reply], {"replyTo": parent, "audience": None})
    assert not any("comment" in name for name in unzipped(file.save(file.stories, stored)))


@pytest.mark.parametrize("path", corpus_files("features", "*omment*"))
def test_comments_that_a_lawyer_tags_in_word_go_with_all_that_they_hold(path):
    parts = unzipped(path.read_bytes())
    comments = etree.fromstring(parts["word/comments.xml"])
    first = next(comments.iter(W + "t"))
    key, first.text = next(first.iterancestors(W + "comment")).get(W + "id"), "[internal] zorblax"
    tagged = zipped(parts | {"word/comments.xml": etree.tostring(comments)})
    sent = unzipped(Desk(tagged).export())
    assert not any(b"zorblax" in part for part in sent.values())
    markers = etree.fromstring(sent["word/document.xml"]).iter(
        W + "commentReference", W + "commentRangeStart"
    )
    assert key not in [each.get(W + "id") for each in markers]
    assert new_audit_errors(tagged, zipped(sent)) == []


def test_an_export_can_bear_the_lawyers_name_on_ours_alone():
    desk = Desk(REDLINED)
    desk.send(edit("2", "9"), note("Ours.", "4", audience="external"))
    sent = export_word_file(REDLINED, [desk.replica.snapshot()], False, "Alice Ash")
    assert revision_authors(sent) == {"Ann", "Alice Ash"}
    assert not any(b"Lawrence" in part for part in unzipped(sent).values())


def test_only_its_maker_withdraws_a_comment_and_not_once_it_has_a_reply():
    desk = Desk(THEIRS)
    lone, answered = (each.comment_id for each in desk.send(note("A", "days"), note("B", "End")))
    desk.send(note("C", reply_to=answered), author="Alice")
    results = send_lawfully(desk, [withdraw(lone), withdraw(answered), withdraw("1")])
    assert [each.status for each in results] == ["applied", "overlap_conflict", "not_owner"]
    assert margin(desk) == [("Pay", "Too short"), ("End", "B", "C")]


@pytest.mark.parametrize("undo", ["reject", "withdraw the change", "withdraw the comment"])
def test_a_comment_goes_with_its_group(undo):
    desk = Desk.of("Pay within 14 days.")
    change, said = desk.send(
        edit("14", "30", group="g"), note("Now 30.", "days", audience="external", group="g")
    )
    if undo == "reject":
        desk.reject()
    else:
        desk.send(withdraw(change.diff_suggestion_id if "change" in undo else said.comment_id))
    assert (desk.document.comments, desk.export()) == ({}, desk.original)


def test_a_file_for_the_firm_keeps_a_recommendation_as_an_internal_comment():
    desk, offline = Desk(REDLINED), Document(REDLINED)
    advice = respond(desk.cards[1].id, "reject", explanation=SECRET)
    desk.send(advice)
    offline.edit({"commands": [advice]}, author="Lawrence")
    updates = [desk.replica.snapshot()]
    assert [each.kind for each in offline.left_out()] == ["recommendation"]
    assert offline.save() == export_word_file(REDLINED, updates, False, "") == REDLINED
    for data in (offline.save(with_internal=True), export_word_file(REDLINED, updates, True, "")):
        [[thread]] = Desk(data).document.threads.values()
        assert (thread.quote, thread.comments[0].author, thread.comments[0].audience) == (
            "4",
            "Lawrence",
            "internal",
        )
        assert thread.comments[0].text == f"Recommends that a lawyer reject this change: {SECRET}"
        assert not any(SECRET.encode() in part for part in unzipped(Document(data).save()).values())


def test_a_recommendation_shows_and_changes_nothing():
    desk = Desk(REDLINED)
    theirs = desk.cards[0]
    desk.send(respond(theirs.id, "reject", explanation=SECRET))
    assert (desk.cards[0].recommendation.decision, desk.cards[1].recommendation) == ("reject", None)
    for view in ("map", "markdown"):
        assert f"Lawrence recommends that a lawyer reject {theirs.id} ({SECRET})" in read(desk, view)
    assert desk.export() == REDLINED
    with pytest.raises(Conflict):
        plan_decision(desk.document, SelectOne(theirs.id, theirs.hash), accept=None)
    assert desk.one(withdraw(theirs.id), author="Alice").status == "not_owner"
    assert desk.one(withdraw(theirs.id)).status == "applied"
    assert desk.cards[0] == theirs


def test_a_person_confirms_singly_or_all_at_once():
    desk = Desk(REDLINED)
    first, second, third = (card.id for card in desk.cards)
    desk.send(respond(first, "accept"), respond(second, "reject"))
    with pytest.raises(NotFound):
        desk.confirm(third)
    assert desk.copy().confirm(second).decided == [second]
    desk.confirm()
    assert (desk.redline, desk.document.recommendations) == (["Cap 2", "Cap 3", "Cap [-5-]{+6+}"], {})


def test_recommendations_that_pull_both_ways_are_left_to_the_lawyer():
    desk = Desk(REDLINED)
    theirs = desk.cards[0].id
    counter = desk.one(edit("2", "9"), author="Alice").diff_suggestion_id
    desk.send(respond(theirs, "reject"), respond(counter, "accept"))
    assert desk.confirm()[1:] == ([], [theirs, counter])


def test_a_response_needs_someone_elses_pending_suggestion_and_lapses_if_that_changes():
    desk = Desk.of("Pay within 14 days.")
    made = desk.one(edit("14", "30"), author="Alice").diff_suggestion_id
    results = desk.send(respond(made, "accept"), respond(made, "reject"), respond("w9", "accept"))
    assert [each.status for each in results] == ["applied", "overlap_conflict", "suggestion_not_found"]
    assert desk.one(respond(made, "accept"), author="Alice").status == "invalid"
    desk.send({"type": "refine", "suggestion_id": made, "replace": "300"}, author="Alice")
    assert desk.cards[0].recommendation is None
