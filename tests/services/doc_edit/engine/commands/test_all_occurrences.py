from chambers_docedit import Status
from tests.support.editing import Editor, delete, edit, restyle
from tests.support.laws import send_and_check_laws
from tests.support.word_files import paragraph
from tests.support.word_markup import control, note_reference, p, tag, text_box

ALL = {"occurrence": "all"}


def test_a_term_is_renamed_everywhere_as_one_suggestion():
    note = f'<w:footnote w:id="1">{paragraph("As the Vendor says.")}</w:footnote>'
    body = p("The Vendor and the Vendor’s staff.", note_reference())
    editor = Editor.of(body, header=paragraph("Vendor terms"), footnotes=note)
    send_and_check_laws(editor, [edit("Vendor", "Supplier", **ALL)])
    assert [(card.original_text, card.suggested_text) for card in editor.cards] == [("Vendor", "Supplier")]
    assert [block.text for block in editor.document.blocks()] == [
        "The Supplier and the Supplier’s staff.",
        "Supplier terms",
        "As the Supplier says.",
    ]


def test_it_reports_what_it_left_and_why():
    editor = Editor.of("Vendor, Vendors, VENDOR, Vendor Code.", "Then")
    editor.send_one(edit("Then", "Vendor"))
    [result] = send_and_check_laws(editor, [edit("Vendor", "Supplier", **ALL, **{"except": ["Vendor Code"]})])
    assert editor.texts == ["Supplier, Vendors, VENDOR, Vendor Code.", "Supplier"]
    assert [each.reason for each in result.left] == [
        "inside a longer word or number",
        "within a phrase in `except`",
        "another letter case",
    ]


def test_it_leaves_a_match_that_an_own_suggestion_has_already_changed():
    editor = Editor.of("The Vendor.", "A Vendor.")
    own = editor.send_one(edit("The Vendor", "The Vendor Group")).diff_suggestion_id
    [result] = send_and_check_laws(editor, [edit("Vendor", "Vendor Group", **ALL)])
    assert editor.texts == ["The Vendor Group.", "A Vendor Group."]
    assert [each.reason for each in result.left] == [f"in your pending suggestion {own}"]


def test_it_never_matches_part_of_a_number():
    editor = Editor.of("30 days, 130 days, 30.5 days, 30,000 units, or 30.")
    send_and_check_laws(editor, [edit("30", "45", **ALL)])
    assert editor.texts == ["45 days, 130 days, 30.5 days, 30,000 units, or 45."]


def test_it_deletes_and_formats_too():
    editor = Editor.of("very good, very bad", "good")
    send_and_check_laws(editor, [delete("very ", **ALL), restyle("good", "bold", **ALL)])
    editor.accept()
    assert [[span.text for span in block.runs if "bold" in span.marks] for block in editor.blocks] == [
        ["good"]
    ] * 2
    assert editor.texts == ["good, bad", "good"]


def test_with_no_usable_match_it_fails_and_says_why():
    result = Editor.of("Vendors").send_one(edit("Vendor", "Supplier", **ALL))
    assert (result.status, result.nearest[0].reason) == (Status.NOT_FOUND, "inside a longer word or number")


def test_a_text_box_is_locked_with_the_content_that_it_is_anchored_in():
    locked = control(text_box(p("Vendor seal")), tag("lock", val="contentLocked"))
    result = Editor.of(p(locked), p(text_box(p("Vendor logo")))).send_one(
        edit("Vendor", "Seller", occurrence="all")
    )
    assert [(each.context_after, each.reason) for each in result.left] == [
        (" seal", "it is in a locked content control")
    ]
