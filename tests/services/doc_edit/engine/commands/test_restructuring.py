"""`set_block`, `list_op` and `direct_structure`."""

import pytest

from tests.services.doc_edit.engine.checks import send_all
from tests.services.doc_edit.engine.clauses import OUTLINE, accept_commands, lines, list_op, set_block, style
from tests.support.editing import Editor, edit
from tests.support.word_checks import revision_authors
from tests.support.word_files import paragraph


def test_set_block_changes_only_what_it_names(editor):
    accepted = accept_commands(
        editor, set_block(4, textAlign="center", spaceAfter=6, indentFirstLine=-18, lineSpacing=1.5)
    )

    attrs = accepted.blocks[4].format
    assert (attrs["styleId"], attrs["textAlign"], attrs["spaceAfter"]) == ("Clause", "center", 6)
    assert (attrs["indentFirstLine"], attrs["lineSpacing"]) == (-18, 1.5)
    assert accepted.send_one(set_block(4, textAlign="center")).status == "no_change"


def test_a_clause_keeps_its_number_when_its_kind_changes(editor):
    before = lines(editor)

    accepted = accept_commands(editor, set_block(4, "heading", level=2), set_block(5, "paragraph"))

    assert lines(accepted) == before
    assert [block.format.get("level") for block in accepted.blocks[4:6]] == [2, None]


def test_a_style_is_known_by_id_or_name_and_a_wrong_one_lists_the_rest(editor):
    refusal = editor.send_one(set_block(7, styleId="Nonsense"))

    assert (refusal.status, "Clause" in refusal.message) == ("invalid", True)
    assert (
        lines(accept_commands(editor, set_block(7, styleId="Firm Clause")))[7] == "2.2 Signed by the parties."
    )


def test_a_paragraph_that_becomes_a_heading_takes_the_style_of_the_others():
    styles = style("House", "House Heading", OUTLINE)
    editor = Editor.of(paragraph("One", '<w:pStyle w:val="House"/>'), "Two", "Three", styles=styles)

    accepted = accept_commands(editor, set_block(1, "heading", level=1), set_block(2, "heading", level=2))

    assert [block.format["styleId"] for block in accepted.blocks] == ["House", "House", "Heading2"]


@pytest.mark.parametrize(
    ("commands", "labels"),
    [
        ([list_op("wrap_bullet", 0, 3)], ["•", "•", "", "•"]),
        ([list_op("wrap_ordered", 0, 3)], ["1.", "2.", "", "3."]),
        ([list_op("wrap_ordered", 0), list_op("wrap_ordered", 1)], ["1.", "2.", "", ""]),
        ([list_op("wrap_ordered", 1), list_op("wrap_ordered", 0)], ["1.", "2.", "", ""]),
        ([list_op("wrap_ordered", 0), list_op("wrap_ordered", 3)], ["1.", "", "", "1."]),
    ],
)
def test_wrapping(commands, labels):
    assert accept_commands(Editor.of("a", "b", "", "c"), *commands).labels == labels


def test_converting_there_and_back_leaves_the_clauses_around_alone(editor):
    before = lines(editor)

    bulleted = accept_commands(editor, list_op("convert", 2, 3))
    assert lines(bulleted) == [*before[:2], "• rent; and", "• rates.", *before[4:]]

    assert lines(accept_commands(bulleted, list_op("convert", 2, 3))) == before


def test_unwrapping_a_clause_that_its_style_numbers_renumbers_the_rest(editor):
    assert lines(accept_commands(editor, list_op("unwrap", 1, 3)))[1:5] == [
        "Pay these:",
        "rent; and",
        "rates.",
        "1.1 Pay on time.",
    ]


def test_there_must_be_a_list_to_convert_or_unwrap(editor):
    results = editor.send(list_op("convert", 7), list_op("unwrap", 7))

    assert [each.status for each in results] == ["invalid", "no_change"]


def test_direct_structure_applies_at_once_and_leaves_text_tracked():
    editor = Editor.of("Title", "a", "b")

    results = send_all(
        editor, set_block(0, "heading"), list_op("wrap_bullet", 1, 2), edit("b", "c"), direct_structure=True
    )

    assert [each.diff_suggestion_id is None for each in results] == [True, True, False]
    editor.reject()
    exported = Editor(editor.export())
    assert (lines(exported), exported.blocks[0].format["level"]) == (["Title", "• a", "• b"], 1)
    assert revision_authors(editor.export()) == set()
