"""What lawyers ask for every day, on real contracts, with commands made from the reads alone."""

import re

from chambers_docedit.engine.create.new_document import markdown_to_word
from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.block_map import Row, rows_of
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.editing import Editor, edit, insert, restyle
from tests.support.word_checks import audit_errors, paragraph_texts, revision_authors

CLOUD = "common-paper-cloud-service-agreement"
CONSENT = "openagreements-board-consent-safe"
LETTER = """\
Ms Ann Lee
Lee Logistics Ltd
4 Wharf Street
Leeds LS2 7EQ

4 January 2027

Dear Ms Lee

## Lease of Unit 7, Canal Park

Thank you for your instructions. We advise as follows:

1. The landlord may end the lease on **six months’** notice if:
   1. the rent is 21 days late; or
   2. you sublet without consent.
2. You must keep the roof in repair.

   We recommend a survey before you sign.

| Item | Due | Amount |
| --- | --- | ---: |
| Deposit | On signing | £12,000 |
| First quarter’s rent | 25 March 2027 | £9,500 |

Please send us:

- proof of identity
- last year’s accounts

Yours sincerely

____________________
Alice Achebe
"""


def contract(name: str) -> Editor:
    return Editor(corpus_paths("contracts", name)[0].read_bytes())


def read(editor: Editor, **options) -> list[Row]:
    return rows_of(editor.document.read("map", **options))


def marks_on(editor: Editor, row: Row, text: str) -> dict:
    return next(span.marks for span in editor.document.content(row.id).runs if text in span.text)


@needs_corpus
def test_fill_forty_placeholders_in_one_batch():
    editor = contract(CLOUD)
    blanks = [(row, each) for row in read(editor) for each in re.findall(r"\{[a-z_]+\}", row.text)]
    blanks = [(row, each) for row, each in blanks if row.text.count(each) == 1][:40]
    values = {each: each.strip("{}").replace("_", " ").title() for _, each in blanks}

    results = send_all(editor, *(edit(each, values[each], **row.target) for row, each in blanks))

    assert len({each.diff_suggestion_id for each in results}) == 40
    accepted = check_and_accept(editor)
    texts = {row.id: row.text for row in read(accepted)}
    expected = {row.id: row.text for row in read(Editor(editor.original))}
    for row, each in blanks:
        expected[row.id] = expected[row.id].replace(each, values[each])
        assert "highlight" not in marks_on(editor, row, values[each])
    assert list(texts.values()) == list(expected.values())


@needs_corpus
def test_bold_then_resize_then_remove_the_bold():
    editor, words = contract("common-paper-mutual-nda"), "Neither party has changed"
    [row] = read(editor, contains=words)
    look = marks_on(editor, row, words)["textStyle"]
    larger = {"kind": "textStyle", "attrs": {"fontSize": 14}}
    seen = []

    for command in (restyle(words, "bold"), restyle(words, larger), restyle(words, remove=["bold"])):
        send_all(editor, command | row.target)
        editor, before = check_and_accept(editor), editor
        marks = marks_on(editor, row, words)
        seen.append(("bold" in marks, marks["textStyle"]))
        assert editor.texts == before.texts

    assert seen == [(True, look), (True, look | {"fontSize": "14pt"}), (False, look | {"fontSize": "14pt"})]


@needs_corpus
def test_resize_what_one_has_only_just_made_bold():
    editor, words = contract("common-paper-mutual-nda"), "Neither party has changed"
    larger = {"kind": "textStyle", "attrs": {"fontSize": 14}}
    send_all(editor, restyle(words, "bold"))

    send_all(editor, restyle(words, larger))

    marks = marks_on(editor, read(editor, contains=words)[0], words)
    assert ("bold" in marks, marks["textStyle"]["fontSize"], len(editor.cards)) == (True, "14pt", 2)


@needs_corpus
def test_add_a_numbered_sub_clause():
    editor = contract(CLOUD)
    termination, _, insolvency = read(editor, label="5.3")
    exit_plan = (
        "Exit Plan. On request, Provider will:\n\n1. export Customer Content; and\n2. assist a successor."
    )

    send_all(
        editor,
        insert("after", markdown="if the other party undergoes a change of control.", **insolvency.target),
        insert("after", markdown=exit_plan, **termination.target),
    )

    assert {(each.old, each.new) for each in editor.result.references} == {("5.5", "5.6"), ("5.6", "5.7")}
    moved = {"5.5 (Effect": "5.6 (Effect", "5.6 (Survival": "5.7 (Survival"}
    send_all(
        editor,
        *(edit(old, new, **row.target) for old, new in moved.items() for row in read(editor, contains=old)),
    )

    accepted = check_and_accept(editor)
    assert "5.6 (Effect of Termination), Section 5.7 (Survival)" in read(accepted, label="5.7(a)")[0].text
    rows = read(accepted, label="5")[3:11]
    assert [(row.label, row.text[:12]) for row in rows] == [
        ("5.3", "Termination."),
        ("5.3(a)", "if the other"),
        ("5.3(b)", "upon notice "),
        ("5.3(c)", "if the other"),
        ("5.4", "Exit Plan. O"),
        ("5.4(a)", "export Custo"),
        ("5.4(b)", "assist a suc"),
        ("5.5", "Force Majeur"),
    ]
    assert marks_on(accepted, rows[4], "Exit Plan") == marks_on(accepted, termination, "Termination")
    assert marks_on(accepted, rows[4], "On request") == marks_on(accepted, termination, "Either party")
    assert marks_on(accepted, rows[3], "change of control") == marks_on(accepted, insolvency, "upon notice")


@needs_corpus
def test_turn_paragraphs_into_a_heading_and_a_list():
    editor = contract(CONSENT)
    [title] = [row for row in read(editor) if row.text == "Signatures"]
    first, last = read(editor, contains="This Action by Written Consent")

    send_all(
        editor,
        {"type": "set_block", "kind": "heading", "attrs": {"level": 2}, **title.target},
        {"type": "list_op", "op": "wrap_ordered", "through_block_id": last.id, **first.target},
    )

    accepted = check_and_accept(editor)
    styles = accepted.mirror.document.definitions.styles
    assert styles.run_property("rFonts", "Heading2") == styles.run_property("rFonts", "OABody") == "Arial"
    rows = {row.text: (row.type, row.label) for row in read(accepted)}
    assert [rows[row.text] for row in (title, first, last)] == [
        ("heading 2", ""),
        ("paragraph", "1."),
        ("paragraph", "2."),
    ]


@needs_corpus
def test_rename_a_defined_term():
    editor = contract(CLOUD)
    before = [row.text for row in read(editor)]
    kept = "Provider Covered Claim"

    [result] = send_all(editor, edit("Provider", "Supplier", occurrence="all", **{"except": [kept]}))

    renamed = [re.sub(r"\bProvider\b(?! Covered Claim)", "Supplier", text) for text in before]
    assert [row.text for row in read(check_and_accept(editor))] == renamed != before
    assert {"PROVIDER", "Provider"} <= {each.text for each in result.left}
    assert len(editor.cards) == 1


@needs_corpus
def test_counter_the_other_sides_insertion():
    theirs = contract(CLOUD)
    [row] = read(theirs, label="5.5(b)")
    send_all(theirs, edit("60 days", "180 days, at Customer’s cost", **row.target), author="Opposing Counsel")
    editor = Editor(theirs.export())
    [row] = read(editor, label="5.5(b)")

    send_all(editor, edit("180 days, at Customer's cost", "90 days, at Provider’s cost", **row.target))

    assert read(check_and_accept(editor), label="5.5(b)")[0].text.endswith(
        "within 90 days, at Provider’s cost."
    )
    assert revision_authors(editor.export()) == {"Opposing Counsel", "Lawrence"}
    editor.reject(author="Lawrence")
    assert paragraph_texts(editor.export(), "accept") == paragraph_texts(editor.original, "accept")


def test_draft_a_letter_from_nothing():
    editor = Editor(markdown_to_word(LETTER))
    assert audit_errors(editor.original) == []
    assert not editor.cards
    assert list(filter(None, editor.labels)) == ["1.", "(a)", "(b)", "2.", "•", "•"]
    assert (
        paragraph_texts(editor.original)[0] == "Ms Ann Lee\nLee Logistics Ltd\n4 Wharf Street\nLeeds LS2 7EQ"
    )
    [row] = read(editor, label="1")[:1]

    send_all(editor, insert("after", markdown="The rent is reviewed in 2030.", **row.target))

    assert [row.text[:8] for row in read(check_and_accept(editor)) if row.label[:1].isdigit()] == [
        "The land",
        "The rent",
        "You must",
    ]
