"""Drafting tasks of several steps, whose results must need no tidying in Word."""

import re

import pytest

from chambers_docedit import Document
from chambers_docedit.engine.model.references import find_cross_references
from tests.services.doc_edit.engine.checks import send_all
from tests.services.doc_edit.engine.clauses import (
    NUMBERING,
    OUTLINE,
    TITLE,
    accept_commands,
    clause_editor,
    lines,
)
from tests.services.doc_edit.engine.commands.test_appearance import CLAUSES, FEES, LINES, accepted, xml
from tests.support.editing import Editor, delete, edit, insert, refine, withdraw
from tests.support.laws import send_and_check_laws
from tests.support.word_files import docx, paragraph, run, unzip_parts
from tests.support.word_markup import cell, list_property, p, row, table, tag

LIMBS = "Cause\n\nIt means any of these:\n\n1. fraud; or\n2. theft."


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("Sections 1.2 (Staff) for the time specified, 3 (Fees), and 4.3 (Term).", "1.2 3 4.3"),
        ("Sections 1 (Staff) (for 2 years), 3 (Fees) as to sums due and 4 (Term) survive.", "1 3 4"),
        ("Sections 1 (Staff); 3 (Fees); and 4 (Term).", "1 3 4"),
        ("Clauses 1.2 for one year, 3 and 4 survive.", "1.2 3 4"),
        ("Clauses 2 and 3 apply at the rate agreed, 1.5, from then.", "2 3"),
        ("Section 2 applies to floors 1, 3 and 4.", "2"),
        ("Section 2 (Fees) applies for thirty or 60 (Sixty) days.", "2"),
        ("Section 2 (Fees) applies. For now, 3 (Three) will do.", "2"),
        ("Sections 2 (Fees) of the Lease, 3 (Term).", "2"),
    ],
)
def test_a_list_of_references_continues_after_words_that_qualify_one(text, labels):
    assert [each.label for found in find_cross_references(text) for each in found.labels] == labels.split()


def test_a_survival_clause_is_corrected_to_its_end():
    survival = "Sections 1 (Fees) for one year, {} (Term), and {} (Law) survive."
    titles = [paragraph(each, TITLE) for each in ("Fees", "Term", "Law")]
    editor = clause_editor(*titles, survival.format(2, 3))
    result = accept_commands(editor, insert("after", block_id=0, markdown="Audit"), update_references=True)
    assert result.texts[-1] == survival.format(3, 4)


def test_a_new_definition_is_bold_where_the_others_are_so_by_their_style():
    styles = '<w:style w:type="paragraph" w:styleId="B"><w:name w:val="B"/><w:rPr><w:b/></w:rPr></w:style>'
    off = tag("b", val=0)
    body = p(run("“", off), "Fees", run("” means the sums due.", off), style=tag("pStyle", val="B"))
    editor = Editor(docx(body, styles=styles))
    send_all(editor, insert("after", block_id=0, markdown="“Term” means one year."))
    assert re.findall(r"<w:b/>(?:(?!</w:r>).)*<w:t\b[^>]*>([^<]*)", xml(Document(editor.export()))) == [
        "Term"
    ]


def test_a_refined_insertion_has_its_terms_formatted():
    editor = Editor(docx("".join(CLAUSES)))
    first = editor.send_one(insert("after", find="each month", text=" in the Initial Term only"))
    send_all(editor, refine(first.diff_suggestion_id, " in any year that the Customer names"))
    (document := Document(editor.export())).accept()
    assert "month in any year that the **Customer** names." in document.read()


def test_a_copied_clause_can_be_conformed_before_it_is_decided(editor):
    before = lines(editor)
    copy = editor.send_one(insert("after", block_id=5, copy_from={"label": "2"}))
    title, text = copy.new_block_ids
    changes = [
        edit("Term", "Renewal", block_id=title),
        delete("One ", block_id=text),
        insert("after", block_id=text, find="year", text=" by year"),
    ]
    results = send_and_check_laws(editor, changes, plain=False)
    assert [each.status for each in results] == ["applied"] * 3
    assert lines(editor)[7:9] == ["3. Renewal", "3.1 year by year."]
    deletion = editor.send_one(delete(block_id=text))
    assert deletion.status == "applied"
    for each in (deletion, *results, copy):
        send_all(editor, withdraw(each.diff_suggestion_id))
    assert lines(editor) == before


def test_blocks_that_are_sent_for_one_place_keep_their_order():
    commands = [insert("after", block_id=2, markdown=each) for each in ("# Schedule", "It has these.", FEES)]
    document = accepted(p("Terms", style=OUTLINE) + p("Signed by us.") + p(), *commands)
    assert [each.text for each in document.blocks() if each.text][2:5] == [
        "Schedule",
        "It has these.",
        "Item",
    ]


def test_a_list_under_a_title_is_lettered_if_no_clause_has_sub_clauses():
    editor = clause_editor(paragraph("Term", TITLE), "It lasts one year.", paragraph("Law", TITLE))
    result = accept_commands(editor, insert("after", block_id=0, markdown=LIMBS))
    assert lines(result)[2:] == [
        "2. Cause",
        "It means any of these:",
        "(a) fraud; or",
        "(b) theft.",
        "3. Law",
    ]


def test_a_list_under_a_title_is_like_its_neighbours_own_list():
    second = NUMBERING.replace('Id="1"', 'Id="2"').replace('Id w:val="1"', 'Id w:val="2"')
    (first_abstract, first_num), (abstract, num) = (each.split("<w:num ") for each in (NUMBERING, second))
    item = list_property(0).replace('numId w:val="1"', 'numId w:val="2"') + '<w:ind w:left="1440"/>'
    editor = Editor.of(
        paragraph("Term", list_property(0)),
        "It ends on these:",
        paragraph("notice.", item),
        paragraph("Law", list_property(0)),
        numbering=f"{first_abstract}{abstract}<w:num {first_num}<w:num {num}",
    )
    result = accept_commands(editor, insert("after", block_id=0, markdown=LIMBS))
    assert lines(result)[3:] == ["2. Cause", "It means any of these:", "1. fraud; or", "2. theft.", "3. Law"]


def test_a_new_bullet_does_not_take_a_placeholders_highlight():
    blank = p("The fees are:", style=tag("rPr", tag("highlight", val="yellow")))
    assert xml(accepted(blank, insert("before", block_id=0, markdown="- rent"))).count("<w:highlight") == 1


def test_a_new_table_fits_its_text_and_touches_nothing():
    margins = tag("tblCellMar", tag("left", w=0, type="dxa") + tag("right", w=0, type="dxa"))
    model = table(row("Name", "Role"), row("Ann", "Buyer"), properties=LINES + margins)
    markdown = (
        "| No. | Condition |\n| --: | --- |\n| 1 | The Buyer has paid all of the price in cleared funds. |"
    )
    document = accepted(model + p("See below.") + p("Next."), insert("after", find="See", markdown=markdown))
    new = xml(document).rpartition("<w:tbl>")[2]
    narrow, wide = map(int, re.findall(r'gridCol w:w="(\d+)"', new))
    assert wide > 4 * narrow
    assert '<w:right w:w="108"' in new
    assert [each.text for each in document.blocks()][-2:] == ["", "Next."]


@pytest.mark.parametrize(
    ("op", "target", "expected"),
    [("insert_column_after", "B", "A||B||C"), ("insert_column_before", "A", "C||A||B")],
)
def test_a_new_signature_column_is_kept_apart_like_the_others(op, target, expected):
    cells = [cell(p(text), tag("tcW", w=4000 if text else 240, type="dxa")) for text in ("A", "", "B")]
    grid = tag("tblGrid", "".join(tag("gridCol", w=each) for each in (4000, 240, 4000)))
    body = f"<w:tbl><w:tblPr/>{grid}{row(*cells)}</w:tbl>{p()}"
    document = accepted(
        body, {"type": "table_op", "op": op, "find": target, "cells": ["C"], "explanation": "Why."}
    )
    assert "|".join(each.text for each in document.blocks() if each.table_id) == expected


def test_a_first_footnote_has_the_typeface_of_its_paragraphs_style():
    font = tag("rPr", tag("rFonts", ascii="Georgia", hAnsi="Georgia"))
    styles = f'<w:style w:type="paragraph" w:styleId="B"><w:name w:val="B"/>{font}</w:style>'
    editor = Editor(docx(p("We agree.", style=tag("pStyle", val="B")), styles=styles))
    send_all(editor, {"type": "note", "block_id": 0, "markdown": "In writing.", "explanation": "Why."})
    assert b"Georgia" in unzip_parts(editor.export())["word/footnotes.xml"]
