"""Targeting, and what each status carries."""

import json

import pytest

from chambers_core.errors import Invalid
from chambers_docedit import Status, edit_guidance
from chambers_docedit.engine.planner.commands import COMMANDS, parse_command
from chambers_docedit.engine.planner.guidance import EXAMPLE, edit_schema
from chambers_docedit.engine.planner.request import parse_request
from chambers_word.document.text import text_hash
from tests.support.editing import Editor, delete, edit, insert, refine, restyle, withdraw
from tests.support.laws import send_and_check_laws
from tests.support.word_files import paragraph, run

FEES, TERM = (
    "The Customer pays the fees within 14 days, and late fees within 7 days.",
    "The term is one year.",
)
LOCKED = '<w:sdt><w:sdtPr><w:lock w:val="sdtContentLocked"/></w:sdtPr><w:sdtContent>{}</w:sdtContent></w:sdt>'


@pytest.fixture
def editor() -> Editor:
    return Editor.of(FEES, TERM)


def refused(editor: Editor, status: Status, command, **request):
    before = len(editor.mirror.updates)
    result = editor.send_one(command, **request)
    assert (result.status, result.diff_suggestion_id, len(editor.mirror.updates)) == (status, None, before)
    carries = status.fields
    assert not carries or any(getattr(result, name) is not None for name in carries)
    return result


def test_applied_gives_the_suggestion_and_the_new_hash(editor):
    result = editor.send_one(edit("one year", "two years"))
    assert (result.status, result.block_id) == (Status.APPLIED, editor.ids[1])
    assert result.block_hash == text_hash("The term is two years.")
    [card] = editor.cards
    assert (card.id, card.author, card.comment) == (result.diff_suggestion_id, "Lawrence", "Because.")


def test_a_batch_is_one_update_and_one_revision_with_a_card_for_each_command(editor):
    editor.send(edit("14", "30"), edit("one", "a"), delete("late "))
    assert (
        len(editor.mirror.updates),
        len(editor.cards),
        len({card.revision_id for card in editor.cards}),
    ) == (1, 3, 1)


def test_no_change(editor):
    refused(editor, Status.NO_CHANGE, edit("one year", "one year"))


def test_a_dry_run_reports_and_changes_nothing(editor):
    result = refused(editor, Status.APPLIED, edit("one year", "two years"), dry_run=True)
    assert result.block_hash == text_hash("The term is two years.")


def test_an_old_version_makes_every_command_stale(editor):
    old = editor.document.version
    editor.send_one(edit("one", "half a"))
    new = editor.document.version
    results = editor.send(
        edit("one", "a", block_id=1), edit("14", "30"), {"type": "?"}, content_version_id=old
    )
    assert {(each.status, each.content_version_id) for each in results} == {(Status.STALE, new)}
    assert (results[0].current_text, results[0].block_hash) == (editor.texts[1], text_hash(editor.texts[1]))
    assert editor.document.version == new != old


def test_block_not_found(editor):
    assert refused(editor, Status.BLOCK_NOT_FOUND, edit(None, "x", block_id="nope")).field == "block_id"


def test_a_hash_guards_the_block_and_any_prefix_of_eight_digits_will_do(editor):
    right = text_hash(TERM)
    results = editor.send(
        *(edit(a, "x", block_id=1, expected_block_hash=right[:n]) for a, n in [("term", 8), ("year", 64)])
    )
    assert {each.status for each in results} == {Status.APPLIED}
    result = refused(
        editor, Status.BLOCK_HASH_MISMATCH, edit("one", "a", block_id=1, expected_block_hash=right)
    )
    assert (result.current_text, result.block_hash) == ("The x is one x.", text_hash("The x is one x."))


def test_a_positional_id_needs_a_version_or_a_hash(editor):
    command = edit("one", "a", block_id="doc[1]:paragraph")
    assert refused(editor, Status.INVALID, command).field == "block_id"
    assert editor.send_one(command, content_version_id=editor.document.version).status == Status.APPLIED


@pytest.mark.parametrize("find", ["the term is one year", "The trem is one year", "The term is 1 year"])
def test_not_found_offers_the_nearest_text(editor, find):
    nearest = refused(editor, Status.NOT_FOUND, edit(find, "x")).nearest[0]
    assert nearest.block_id == editor.ids[1]
    assert editor.send_one(delete(nearest.text, block_id=nearest.block_id)).status == Status.APPLIED


def test_equally_near_text_is_offered_in_reading_order():
    editor = Editor.of(*[TERM] * 60)
    nearest = refused(editor, Status.NOT_FOUND, edit("The trem is one year", "x")).nearest
    assert [each.block_id for each in nearest] == editor.ids[:3]


def test_text_in_another_block_is_pointed_out_and_not_taken(editor):
    result = refused(editor, Status.NOT_FOUND, edit("one year", "x", block_id=0))
    assert result.nearest[0].block_id == editor.ids[1]


def test_part_of_a_grapheme_is_never_found():
    refused(Editor.of("cafe\u0301 👩🏽‍⚖️"), Status.NOT_FOUND, delete("cafe"))
    refused(Editor.of("cafe\u0301 👩🏽‍⚖️"), Status.NOT_FOUND, delete("👩"))


def test_each_match_that_ambiguous_lists_can_be_picked(editor):
    matches = refused(editor, Status.AMBIGUOUS, edit("The", "A")).matches
    matches += refused(editor, Status.AMBIGUOUS, edit("fees", "costs")).matches
    assert [each.context_after[:10] for each in matches] == [
        " Customer ",
        " term is o",
        " within 14",
        " within 7 ",
    ]
    editor.send(
        *(delete(each.text, block_id=each.block_id, occurrence=each.occurrence) for each in matches[1::2])
    )
    assert editor.texts == [FEES.replace("late fees", "late"), "term is one year."]


@pytest.mark.parametrize(
    "context", [{"context_before": "late"}, {"context_after": " within 7"}, {"occurrence": 2}]
)
def test_context_or_an_occurrence_picks_one_match(editor, context):
    editor.send_one(edit("fees", "interest", **context))
    assert editor.texts[0] == FEES.replace("late fees", "late interest")


def test_context_must_be_directly_beside_the_match(editor):
    refused(editor, Status.NOT_FOUND, edit("fees", "x", context_before="Customer"))
    refused(editor, Status.NOT_FOUND, edit("fees", "x", occurrence=3))


def test_an_overlap_names_the_earlier_command_or_ones_own_suggestion(editor):
    first, second = editor.send(edit("14 days", "30 days"), delete("within 14"))
    assert (second.status, second.command_index) == (Status.OVERLAP_CONFLICT, 0)
    repeated = refused(editor, Status.OVERLAP_CONFLICT, edit("30", "30 days"))
    assert repeated.suggestion_id == first.diff_suggestion_id


def test_a_section_confines_the_search_and_the_target():
    heading = '<w:outlineLvl w:val="0"/>'
    editor = Editor.of(paragraph("Fees", heading), "Pay now.", paragraph("Costs", heading), "Pay later.")
    section = {"section_node_id": editor.ids[2]}
    refused(editor, Status.OUT_OF_SECTION, edit("now", "x", block_id=1), **section)
    assert editor.send_one(edit("Pay", "Settle"), **section).block_id == editor.ids[3]


def test_only_ones_own_pending_suggestions_can_be_amended(editor):
    theirs = editor.send_one(edit("14", "7"), author="Alice").diff_suggestion_id
    for command in (withdraw(theirs), refine(theirs, "30")):
        refused(editor, Status.NOT_OWNER, command)
    refused(editor, Status.SUGGESTION_NOT_FOUND, withdraw("s99"))


def test_locked_content_is_unsupported():
    editor = Editor.of(f"<w:p>{run('Ref ')}{LOCKED.format(run('A-17'))}</w:p>")
    assert "locked" in refused(editor, Status.UNSUPPORTED, edit("A-17", "B-2")).message


@pytest.mark.parametrize(
    ("command", "field"),
    [
        ("edit", "type"),
        ({"type": "rewrite"}, "type"),
        ({"type": "edit", "find": "14"}, "replace"),
        (edit(None, "x"), "block_id"),
        (edit("14", "x", colour="red"), "colour"),
        (edit("14", "x", explanation=" "), "explanation"),
        (edit("14", "bell\x07"), "replace"),
        (edit("14", "half \ud83d"), "replace"),
        (edit(" ", "x"), "find"),
        (edit("14", "x", occurrence=0), "occurrence"),
        (edit("14", "x", occurrence=True), "occurrence"),
        (edit("14", "x", expected_block_hash="abc"), "expected_block_hash"),
        (insert("after", find="14", text="x", occurrence="all"), "occurrence"),
        (insert("after", find="14", text="x", markdown="x"), "text"),
        (insert("under", find="14", text="x"), "position"),
        (restyle("14", "blink"), "add_marks.0.kind"),
        (restyle("14", {"kind": "link", "attrs": {"href": "javascript:x"}}), "add_marks.0.attrs.href"),
        (restyle("14", {"kind": "textStyle", "attrs": {"font": "Arial"}}), "add_marks.0.attrs.font"),
        ({"type": "set_block", "block_id": 0, "attrs": {"level": 7}}, "attrs.level"),
        ({"type": "set_block", "block_id": 0, "attrs": {"numId": 3}}, "attrs.numId"),
        ({"type": "list_op", "block_id": 0, "op": "indent"}, "op"),
    ],
)
def test_a_malformed_command_names_its_field_and_the_rest_go_on(editor, command, field):
    bad, good = editor.send(command, edit("one", "a"))
    assert (bad.status, bad.field, good.status) == (Status.INVALID, field, Status.APPLIED)
    json.dumps(bad.model_dump(), ensure_ascii=False).encode()


@pytest.mark.parametrize(
    "request_", [{"commands": []}, {"commands": [{}] * 51}, {"commands": [{}], "force": True}]
)
def test_a_malformed_request_is_refused_whole(editor, request_):
    with pytest.raises(Invalid):
        editor.document.edit(request_, author="Lawrence")


def test_a_group_is_applied_whole_or_not_at_all(editor):
    deal = {"group": "deal"}
    results = send_and_check_laws(
        editor, [edit("14", "30", **deal), edit("absent", "x", **deal), edit("14", "21")]
    )
    assert [each.status for each in results] == [Status.SKIPPED, Status.NOT_FOUND, Status.APPLIED]
    assert results[0].command_index == 1
    assert "within 21 days" in editor.texts[0]


def test_a_group_is_reviewed_together(editor):
    first, second = editor.send(edit("14", "30", group="deal"), edit("one", "two", group="deal"))
    assert editor.accept(second.diff_suggestion_id).decided == [
        first.diff_suggestion_id,
        second.diff_suggestion_id,
    ]


def test_the_tools_description_covers_the_whole_language():
    guidance = edit_guidance()
    fields = {
        field.alias or name for model in COMMANDS.values() for name, field in model.model_fields.items()
    }
    assert [each for each in (*COMMANDS, *Status, *fields) if each not in guidance] == []
    assert parse_command(parse_request(EXAMPLE).commands[0])
    assert "direct_structure" not in guidance + json.dumps(edit_schema())


def test_a_find_never_runs_from_one_block_into_the_next():
    editor = Editor.of("Pay the", "", "fee", "the fee")
    assert editor.send_one(edit("the fee", "the price")).block_id == editor.ids[3]
    assert editor.send_one(edit("thefee", "it")).status == "not_found"
