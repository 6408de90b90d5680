"""New blocks from Markdown, `set_block`, `list_op`, `direct_structure` and `section_node_id`."""

import pytest

from tests.services.doc_edit.drafting.checks import applied, sound
from tests.support.editing import Desk, delete, edit, insert
from tests.support.word_checks import revision_authors
from tests.support.word_files import paragraph, run

GEORGIA = '<w:rFonts w:ascii="Georgia" w:hAnsi="Georgia"/>'
UNDERLINE = '<w:u w:val="single"/>'
LEVELS = [("decimal", "%1."), ("decimal", "%1.%2"), ("lowerLetter", "(%3)"), ("lowerRoman", "(%4)")]
NUMBERING = (
    '<w:abstractNum w:abstractNumId="1">'
    + "".join(
        f'<w:lvl w:ilvl="{n}"><w:start w:val="1"/><w:numFmt w:val="{kind}"/><w:lvlText w:val="{text}"/>'
        f'<w:pPr><w:ind w:left="{720 * (n + 1)}" w:hanging="720"/></w:pPr></w:lvl>'
        for n, (kind, text) in enumerate(LEVELS)
    )
    + '</w:abstractNum><w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>'
)


def listed(level: int) -> str:
    return f'<w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="1"/></w:numPr>'


def style(style_id: str, name: str, properties: str) -> str:
    content = f'<w:name w:val="{name}"/><w:pPr>{properties}</w:pPr>'
    return f'<w:style w:type="paragraph" w:styleId="{style_id}">{content}</w:style>'


STYLES = style("Heading1", "heading 1", listed(0)) + style("Clause", "Firm Clause", listed(1))
TITLE, CLAUSE = '<w:pStyle w:val="Heading1"/>', '<w:pStyle w:val="Clause"/>'
OUTLINE = '<w:outlineLvl w:val="0"/>'


def table(*rows: str) -> str:
    cells = "".join(f"<w:tr><w:tc>{paragraph(text)}</w:tc></w:tr>" for text in rows)
    return f'<w:tbl><w:tblPr/><w:tblGrid><w:gridCol w:w="900"/></w:tblGrid>{cells}</w:tbl>'


def desk_of(*paragraphs: str) -> Desk:
    return Desk.of(*paragraphs, styles=STYLES, numbering=NUMBERING)


@pytest.fixture
def desk() -> Desk:
    return desk_of(
        paragraph("Fees", TITLE),
        paragraph("Pay these:", CLAUSE),
        paragraph("rent; and", listed(2)),
        paragraph("rates.", listed(2)),
        paragraph("Pay on time.", CLAUSE),
        paragraph("Term", TITLE),
        paragraph("One year.", CLAUSE),
        "Signed by the parties.",
    )


def lines(desk: Desk) -> list[str]:
    return [f"{label} {text}".strip() for label, text in zip(desk.labels, desk.texts, strict=True)]


def after(desk: Desk, *commands: dict, **request) -> Desk:
    """With the commands accepted. While they are pending, the labels already read as they will."""
    applied(desk, *commands, **request)
    accepted = sound(desk, audit=False)
    assert lines(accepted) == lines(desk)
    return accepted


def set_block(block: int, kind: str | None = None, **attrs) -> dict:
    return {"type": "set_block", "block_id": block, "kind": kind, "attrs": attrs}


def list_op(op: str, first: int, last: int | None = None) -> dict:
    return {"type": "list_op", "op": op, "block_id": first, "through_block_id": last}


@pytest.mark.parametrize(
    ("position", "target", "like", "markdown", "at", "expected"),
    [
        ("after", 1, None, "New.", 3, ["(b) rates.", "1.2 New.", "1.3 Pay on time."]),
        ("before", 1, None, "New.", 1, ["1.1 New.", "1.2 Pay these:"]),
        ("after", 2, None, "tax;", 3, ["(b) tax;", "(c) rates."]),
        ("after", 2, None, "(b) tax;", 3, ["(b) tax;", "(c) rates."]),
        ("after", 4, None, "1.5 times the rent is due.", 5, ["1.3 1.5 times the rent is due."]),
        ("after", 1, 2, "tax;", 2, ["(a) tax;", "(b) rent; and"]),
        ("after", 3, 1, "New.", 4, ["1.2 New.", "1.3 Pay on time."]),
        ("after", 4, None, "1. One.\n2. Two.", 5, ["1.3 One.", "1.4 Two."]),
        ("after", 4, None, "If:\n\n1. a\n   1. b\n2. c", 5, ["1.3 If:", "(a) a", "(i) b", "(b) c"]),
        ("after", 4, None, "If:\n\n- a", 5, ["1.3 If:", "• a", "2. Term"]),
        ("after", 0, None, "Tax\n\nPay it.", 5, ["2. Tax", "2.1 Pay it.", "3. Term", "3.1 One year."]),
        ("after", 0, None, "# Tax\n\n## Pay it.", 5, ["2. Tax", "2.1 Pay it.", "3. Term"]),
        ("after", 0, None, "# Tax\n\nPay:\n\n1. duty.", 5, ["2. Tax", "2.1 Pay:", "(a) duty.", "3. Term"]),
        ("after", 4, None, "# Tax\n\nPay it.", 5, ["2. Tax", "2.1 Pay it.", "3. Term"]),
        ("after", 6, None, "New.", 7, ["2.2 New.", "Signed by the parties."]),
        ("after", 7, None, "5. a\n6. b\n\nOr:\n\n1. c", 8, ["5. a", "6. b", "Or:", "1. c"]),
    ],
)
def test_markdown_is_numbered_with_its_neighbours(desk, position, target, like, markdown, at, expected):
    accepted = after(desk, insert(position, block_id=target, like_block_id=like, markdown=markdown))

    assert lines(accepted)[at : at + len(expected)] == expected


def test_a_sub_clause_and_a_clause_that_land_at_one_place_keep_their_order(desk):
    accepted = after(
        desk, insert("after", block_id=1, markdown="New."), insert("after", block_id=3, markdown="tax.")
    )

    assert lines(accepted)[4:6] == ["(c) tax.", "1.2 New."]


def test_a_further_paragraph_of_an_item_is_indented_under_that_item(desk):
    accepted = after(desk, insert("after", block_id=4, markdown="1. If:\n   1. a\n\n   then pay."))

    assert lines(accepted)[5:8] == ["1.3 If:", "(a) a", "then pay."]
    assert accepted.blocks[7].attrs["indentLeft"] == 72


def test_new_text_takes_the_format_but_not_the_page_break():
    desk = Desk.of(
        f'<w:p><w:pPr><w:pageBreakBefore/><w:jc w:val="both"/></w:pPr>{run("Old.", GEORGIA)}</w:p>'
    )

    new = after(desk, insert("after", block_id=0, markdown="A **b** [c](https://example.com)")).blocks[1]

    assert new.attrs["textAlign"] == "justify"
    assert "pageBreakBefore" not in new.attrs["word"]
    assert {span.marks["textStyle"]["fontFamily"] for span in new.spans if span.words} == {"Georgia"}
    assert [span.text for span in new.spans if "bold" in span.marks] == ["b"]
    assert [span.text for span in new.spans if "link" in span.marks] == ["c"]


def test_an_address_is_not_justified_and_a_line_to_sign_on_has_room():
    styles = style("Body", "Body", '<w:jc w:val="both"/>')
    desk = Desk.of(paragraph("Old.", '<w:pStyle w:val="Body"/>'), styles=styles)

    accepted = after(desk, insert("after", block_id=0, markdown="Ann Lee\nLeeds\n\nText.\n\n______\nBo"))

    assert [block.attrs.get("textAlign") for block in accepted.blocks[1:3]] == ["left", None]
    line = accepted.blocks[3].attrs
    assert (line["spaceBefore"], "keepNext" in line["word"]) == (30, True)


def test_a_sentence_beside_a_bare_caption_is_not_set_as_a_caption():
    desk = desk_of(
        f"<w:p><w:pPr>{CLAUSE}</w:pPr>{run('Liability Caps', UNDERLINE)}{run('.')}</w:p>",
        f"<w:p><w:pPr>{CLAUSE}</w:pPr>{run('Waiver', UNDERLINE)}{run('. Nobody is liable.')}</w:p>",
    )

    accepted = after(desk, insert("after", block_id=0, markdown="Time Bar. Sue soon.\n\nMr. Lee pays."))

    underlined = [
        [span.text for span in block.spans if "underline" in span.marks] for block in accepted.blocks
    ]
    assert underlined[1:3] == [["Time Bar"], []]


def test_text_after_a_heading_is_body_text_and_a_heading_goes_after_the_section():
    section = paragraph("", "<w:sectPr/>")
    desk = Desk.of(paragraph("One", OUTLINE), "Old text.", section, paragraph("Two", OUTLINE))

    accepted = after(
        desk, insert("after", block_id=0, markdown="New."), insert("after", block_id=0, markdown="# Mid")
    )

    assert accepted.texts == ["One", "New.", "Old text.", "Mid", "", "Two"]
    assert [block.attrs.get("level") for block in accepted.blocks] == [1, None, None, 1, None, 1]


def test_paragraphs_that_are_parted_by_empty_ones_stay_so():
    desk = Desk.of("One.", "", "Two.", "", "Three.")

    accepted = after(
        desk, insert("after", block_id=2, markdown="A."), insert("before", block_id=0, markdown="B.")
    )

    assert accepted.texts == ["B.", "", "One.", "", "Two.", "", "A.", "", "Three."]


TABLE = "| A | B |\n| - | -: |\n| 1 | 2 |"


@pytest.mark.parametrize(
    ("blocks", "target", "types"),
    [
        (["One.", "Two."], 0, "ptp"),
        (["One."], 0, "ptp"),
        (["One.", table("Old"), "Two."], 0, "ptptp"),
        ([table("Old"), "Two."], 0, "tp"),
    ],
    ids=["between paragraphs", "at the end", "before a table", "in a cell"],
)
def test_a_new_table_touches_no_other_and_ends_nothing(blocks, target, types):
    desk = Desk.of(*blocks)
    applied(desk, insert("after", block_id=target, markdown=TABLE))

    accepted = sound(desk)

    assert "".join(node.type[0] for node in accepted.document.stories["default"].children) == types
    assert accepted.texts[1:5] == ["A", "B", "1", "2"]
    assert ["bold" in block.spans[0].marks for block in accepted.blocks[1:5]] == [True, True, False, False]
    assert accepted.blocks[4].attrs["textAlign"] == "right"


def test_a_table_under_a_clause_has_no_numbers_in_its_cells(desk):
    accepted = after(desk, insert("after", block_id=4, markdown=TABLE))

    assert lines(accepted)[5:10] == ["A", "B", "1", "2", "2. Term"]


@pytest.mark.parametrize("order", [1, -1])
def test_nothing_is_added_to_a_row_that_the_same_batch_deletes(order):
    commands = [delete(block_id=0, through_block_id=0), insert("after", block_id=0, markdown="New.")]

    results = Desk.of(table("One", "Two"), "End.").send(*commands[::order])

    assert [each.status for each in results] == ["applied", "overlap_conflict"]


def test_set_block_changes_only_what_it_names(desk):
    accepted = after(
        desk, set_block(4, textAlign="center", spaceAfter=6, indentFirstLine=-18, lineSpacing=1.5)
    )

    attrs = accepted.blocks[4].attrs
    assert (attrs["styleId"], attrs["textAlign"], attrs["spaceAfter"]) == ("Clause", "center", 6)
    assert (attrs["indentFirstLine"], attrs["lineSpacing"]) == (-18, 1.5)
    assert accepted.one(set_block(4, textAlign="center")).status == "no_change"


def test_a_clause_keeps_its_number_when_its_kind_changes(desk):
    before = lines(desk)

    accepted = after(desk, set_block(4, "heading", level=2), set_block(5, "paragraph"))

    assert lines(accepted) == before
    assert [block.attrs.get("level") for block in accepted.blocks[4:6]] == [2, None]


def test_a_style_is_known_by_id_or_name_and_a_wrong_one_lists_the_rest(desk):
    refusal = desk.one(set_block(7, styleId="Nonsense"))

    assert (refusal.status, "Clause" in refusal.message) == ("invalid", True)
    assert lines(after(desk, set_block(7, styleId="Firm Clause")))[7] == "2.2 Signed by the parties."


def test_a_paragraph_that_becomes_a_heading_takes_the_style_of_the_others():
    styles = style("House", "House Heading", OUTLINE)
    desk = Desk.of(paragraph("One", '<w:pStyle w:val="House"/>'), "Two", "Three", styles=styles)

    accepted = after(desk, set_block(1, "heading", level=1), set_block(2, "heading", level=2))

    assert [block.attrs["styleId"] for block in accepted.blocks] == ["House", "House", "Heading2"]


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
    assert after(Desk.of("a", "b", "", "c"), *commands).labels == labels


def test_converting_there_and_back_leaves_the_clauses_around_alone(desk):
    before = lines(desk)

    bulleted = after(desk, list_op("convert", 2, 3))
    assert lines(bulleted) == [*before[:2], "• rent; and", "• rates.", *before[4:]]

    assert lines(after(bulleted, list_op("convert", 2, 3))) == before


def test_unwrapping_a_clause_that_its_style_numbers_renumbers_the_rest(desk):
    assert lines(after(desk, list_op("unwrap", 1, 3)))[1:5] == [
        "Pay these:",
        "rent; and",
        "rates.",
        "1.1 Pay on time.",
    ]


def test_there_must_be_a_list_to_convert_or_unwrap(desk):
    results = desk.send(list_op("convert", 7), list_op("unwrap", 7))

    assert [each.status for each in results] == ["invalid", "no_change"]


def test_direct_structure_applies_at_once_and_leaves_text_tracked():
    desk = Desk.of("Title", "a", "b")

    results = applied(
        desk, set_block(0, "heading"), list_op("wrap_bullet", 1, 2), edit("b", "c"), direct_structure=True
    )

    assert [each.diff_suggestion_id is None for each in results] == [True, True, False]
    desk.reject()
    exported = Desk(desk.export())
    assert (lines(exported), exported.blocks[0].attrs["level"]) == (["Title", "• a", "• b"], 1)
    assert revision_authors(desk.export()) == set()


@pytest.mark.parametrize(("head", "inside"), [(0, [0, 1, 2, 3, 4]), (1, [1, 2, 3]), (2, [2]), (5, [5, 6])])
def test_a_section_is_a_clause_with_its_sub_clauses(desk, head, inside):
    commands = [edit(None, "Changed", block_id=block) for block in range(8)]

    results = desk.send(*commands, section_node_id=desk.ids[head])

    assert [each.status for each in results] == [
        "applied" if n in inside else "out_of_section" for n in range(8)
    ]


def test_a_section_confines_searches_and_ranges(desk):
    section = {"section_node_id": desk.ids[1]}

    results = desk.send(
        edit("Pay", "Settle", occurrence="all"), edit("year", "day"), list_op("unwrap", 3, 4), **section
    )

    assert [each.status for each in results] == ["applied", "out_of_section", "out_of_section"]
    assert (desk.texts[1], desk.texts[4]) == ("Settle these:", "Pay on time.")


def test_a_table_is_a_section():
    desk = Desk.of("Rent", table("Rent", "Rates"), "Rent")

    applied(
        desk, edit("Rent", "Tax"), section_node_id=desk.document.stories["default"].children[1].attrs["id"]
    )

    assert desk.texts == ["Rent", "Tax", "Rates", "Rent"]
