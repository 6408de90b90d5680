"""Tick boxes, work inside the author's own new clause, labels, and the map of a large table."""

import re
from io import BytesIO

import pytest
from PIL import Image

from chambers_docedit import Document
from chambers_docedit.engine.planner.blocks import excerpt_copier
from chambers_word.markup.wml import R, W
from chambers_word.opc.package import Package
from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support import uploads
from tests.support.editing import Editor, delete, edit, insert, withdraw, word_file
from tests.support.laws import send_and_check_laws
from tests.support.ooxml_parts import holding, picture, with_part
from tests.support.ooxml_sdk import needs_sdk, new_sdk_errors
from tests.support.outgoing import LoggedEditor
from tests.support.word_checks import outline
from tests.support.word_files import run, unzip_parts
from tests.support.word_markup import (
    LIST,
    NUMBERED,
    cell,
    decimal_list,
    field,
    list_property,
    list_using,
    p,
    row,
    table,
    tag,
)

TAB = "<w:r><w:tab/></w:r>"
BOLD = {"type": "format", "add_marks": [{"kind": "bold"}]}


def add(block: int, markdown: str, **fields) -> dict:
    return {"type": "insert", "block_id": block, "position": "after", "markdown": markdown, **fields}


def typed(editor: Editor) -> list[str]:
    return ["".join(each.text for each in block.runs) for block in check_and_accept(editor).blocks]


def options() -> Editor:
    return Editor.of(
        p("[ x ]", TAB, "One year"), p("[    ]", TAB, "Two years"), "Other", "(   ) Yes", "( x ) No"
    )


@pytest.mark.parametrize(
    ("command", "block", "expected"),
    [
        (edit("[ x ]", "[ ]"), 0, "[    ]\tOne year"),
        (edit("[ x ] One year", "[ ] One month"), 0, "[    ]\tOne month"),
        (delete("x", block_id=0), 0, "[    ]\tOne year"),
        (edit("[ ]", "[X]"), 1, "[ x ]\tTwo years"),
        (edit("[ ] Two", "[x] Two"), 1, "[ x ]\tTwo years"),
        (edit("Other", "[ ] Other"), 2, "[    ]\tOther"),
        (edit("Other", "Within [x] days"), 2, "Within [x] days"),
        (edit("( ) Yes", "(x) Yes"), 3, "( x ) Yes"),
        (edit("( x )", "( )"), 4, "(   ) No"),
        (add(2, "(x) Tenth item"), 3, "(x) Tenth item"),
        (add(1, "[x] Three years"), 2, "[ x ]\tThree years"),
        (add(1, "- [ ] Three years"), 2, "[    ]\tThree years"),
    ],
)
def test_a_tick_box_is_spaced_like_the_documents_own(command, block, expected):
    editor = options()
    send_and_check_laws(editor, [command], plain=False)
    assert typed(editor)[block] == expected
    assert not any(editor.labels)


def test_a_tick_box_symbol_has_the_font_of_the_documents_own():
    box = run("☐", '<w:rFonts w:ascii="MS Gothic" w:eastAsia="MS Gothic" w:hAnsi="MS Gothic"/>')
    editor = Editor.of(p(box, " By post to the address"), "Other")
    send_all(editor, add(0, "☒ By hand"), edit("Other", "Other ☐ none"))
    saved = unzip_parts(check_and_accept(editor).export())["word/document.xml"].decode()
    in_font = [each.split("</w:t>")[0][-2:] for each in saved.split("<w:r>") if "MS Gothic" in each]
    assert in_font == [">☐", ">☒", ">☐"]


def with_new_clause() -> Editor:
    editor = Editor.of(
        p("Fees are due.", style=NUMBERED), p("See clause [y].", style=NUMBERED), numbering=LIST
    )
    send_all(editor, add(0, "Interest runs under clause [z] daily."))
    return editor


def build_on_new_clause(editor: Editor) -> None:
    commands = [
        {"type": "cross_reference", "find": "[z]", "to_block_id": 0},
        {"type": "cross_reference", "find": "[y]", "to_block_id": 1},
        {"type": "note", "find": "daily.", "markdown": "At base rate."},
        {**BOLD, "find": "Interest"},
    ]
    assert {each.status for each in send_and_check_laws(editor, commands, plain=False)} == {"applied"}


def test_the_author_adds_references_notes_and_formats_to_a_pending_clause():
    editor = with_new_clause()
    build_on_new_clause(editor)
    send_all(editor, edit("runs", "accrues"))
    agreed = Editor(editor.export())
    agreed.accept()
    assert agreed.texts == ["Fees are due.", "Interest accrues under clause 1 daily.", "See clause 2."]
    assert "**Interest**" in Document(agreed.export()).read()
    assert editor.send_one(withdraw("s1")).status == "overlap_conflict"
    editor.reject("s1")
    assert editor.texts == ["Fees are due.", "See clause [y]."]
    assert not editor.cards


def test_a_reference_can_replace_words_that_the_author_inserted():
    editor = with_new_clause()
    send_all(editor, insert(find=" are due", text=" under clause 9", position="after"))
    send_and_check_laws(editor, [{"type": "cross_reference", "find": "9", "to_block_id": 2}], plain=False)
    assert check_and_accept(editor).texts[0] == "Fees are due under clause 3."


@needs_sdk
def test_changes_inside_a_pending_clause_are_valid():
    editor = with_new_clause()
    build_on_new_clause(editor)
    assert new_sdk_errors(editor.original, editor.export()) == []


def test_a_label_never_picks_one_of_several_clauses_that_it_may_mean():
    patterns = ("%1.1", "%1.1.", "Section %1", "Paragraph %1")
    numbering = "".join(decimal_list(n, each) for n, each in enumerate(patterns, 1))
    numbering += "".join(list_using(n, n) for n in range(1, 5))
    clauses = [p(f"Clause {n}.", style=list_property(0, n)) for n in (1, 2, 3, 4, 2)]

    def copied(label: str) -> str:
        editor = Editor.of(*clauses, "2.1 Typed.", "End", numbering=numbering)
        command = {"type": "insert", "block_id": 6, "position": "after", "copy_from": {"label": label}}
        result = editor.send_one(command)
        return editor.texts[7] if result.status == "applied" else result.message

    assert [copied(each) for each in ("1.1.", "Section 1", "paragraph 1")] == [
        f"Clause {n}." for n in (2, 3, 4)
    ]
    assert all("several clauses" in copied(each) for each in ("1.1", "1", "2.1"))


def test_the_map_of_a_large_table_has_a_line_for_each_row():
    rows = [row(*(f"{r}.{c}" for c in range(5)), "", "a | b") for r in range(20)]
    editor = Editor(word_file(table(*rows), "End"))
    send_all(editor, edit("0.2", "9.9", block_id=2))
    ids, whole = editor.ids, editor.document.read(view="map")
    cells = " ".join(f"|c{c + 1} {ids[7 + c]} 1.{c}" for c in range(5))
    assert f"\nr2: {cells} |c6 {ids[12]}\n{ids[13]} | paragraph r2c7 | " in whole
    assert f"\n{ids[2]} | paragraph r1c3 | " in whole
    assert all(each in whole for each in ids)
    assert f"{ids[-4]} | paragraph r20c5 | " in editor.document.read(view="map", contains="19.")


SCHEDULE = "# Schedule 2 – Fees\n\nThese fees apply.\n\n## Rates\n\n1. Partners charge most."


def sized(text: str, size: int, bold: str = "") -> str:
    return run(text, f'{bold}<w:sz w:val="{size}"/>')


@pytest.mark.parametrize(("own", "size"), [([], 40), ([p(sized("Schedule 1", 28, "<w:b/>"))], 28)])
def test_a_schedule_looks_like_the_documents_own_or_like_its_title_and_is_no_clause(own, size):
    clauses = [
        p(sized(each, 18), style=list_property(n)) for n, each in enumerate(["Fees:", "They are due."])
    ]
    numbering = decimal_list(1, "%1.", "%1.%2") + list_using(1)
    editor = Editor.of(p(sized("Agreement", 40)), *own, *clauses, numbering=numbering)
    send_and_check_laws(editor, [add(len(own) + 1, SCHEDULE, new_page=True)], plain=False)
    agreed = check_and_accept(editor)
    assert agreed.labels[-6:] == ["1.", "1.1", "", "", "", "1."]
    saved = unzip_parts(agreed.export())["word/document.xml"].decode()
    runs = [each.rpartition("<w:r>")[2] for each in saved.split("</w:p>")[-5:-1]]
    assert [re.findall(r'<w:sz w:val="(\d+)', each) for each in runs] == [[str(size)], *[["18"]] * 3]
    assert ["<w:b/>" in each for each in runs] == [bool(own), False, True, False]


def headers(file: bytes) -> list[str]:
    """The text of each section's header."""
    package = Package.open(file)
    parts = {each.id: each.target for each in package.relationships(package.main)}
    references = package.xml(package.main).iter(W + "headerReference")
    return ["".join(package.xml(parts[each.get(R + "id")]).itertext()) for each in references]


def signed(header: str, **parts) -> bytes:
    return word_file("The parties have signed this agreement.", header=p(header), **parts)


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("SIGNATURE PAGE", ["SIGNATURE PAGE", "SCHEDULE"]),
        ("Schedule 1", ["Schedule 1", "Schedule 2"]),
        ("Confidential", ["Confidential"]),
        ("Standard Terms", ["Standard Terms"]),
    ],
)
def test_a_new_schedule_does_not_keep_a_header_that_names_another_part(header, expected):
    editor = Editor(signed(header))
    send_and_check_laws(editor, [add(0, SCHEDULE, new_page=True)], plain=False)
    agreed, rejected = Editor(editor.export()), Editor(editor.export())
    assert len(agreed.cards) == 1
    agreed.accept()
    assert headers(agreed.export()) == expected
    rejected.reject()
    assert (headers(rejected.export()), outline(rejected.export())) == ([header], outline(editor.original))
    editor.reject()
    assert editor.export() == editor.original


def test_two_schedules_share_their_header_and_go_out_as_tracked_changes():
    editor = LoggedEditor(signed("COVER PAGE"))
    send_all(editor, add(0, SCHEDULE, new_page=True), add(0, SCHEDULE.replace("2", "3"), new_page=True))
    editor.accept()
    assert headers(editor.export()) == ["COVER PAGE", "SCHEDULE"]
    assert [each[:10] for each in editor.texts if "Schedule" in each] == ["Schedule 2", "Schedule 3"]
    agreed, rejected = Editor(editor.outgoing()), Editor(editor.outgoing())
    agreed.accept()
    assert headers(agreed.export()) == ["COVER PAGE", "SCHEDULE"]
    rejected.reject()
    assert outline(rejected.export()) == outline(editor.original)


def test_the_reply_says_when_a_schedule_must_keep_a_wrong_header():
    editor = Editor(signed("Cover Page", section="<w:titlePg/>"))
    assert "keeps the header “Cover Page”" in editor.send_one(add(0, SCHEDULE, new_page=True)).message


def copy_with_picture_and_fields(image: bytes) -> tuple[Editor, str]:
    bookmark = '<w:bookmarkStart w:id="1" w:name="_Ref1"/><w:bookmarkEnd w:id="1"/>'
    fields = field(r"REF _Ref1 \r", "1"), field(r"SEQ Figure", "2"), field("DOCPROPERTY Acme", "Buyer")
    clause = p(bookmark, "See ", *fields, picture(), style=NUMBERED)
    source = word_file(clause, numbering=LIST)
    source = with_part(source, "picture", "image", "word/media/acme.png", image, content_type="image/png")
    editor = Editor.of(p(bookmark, "Fees are due.", style=NUMBERED), "End", numbering=LIST)
    command = insert("after", find="Fees", copy_from={"path": "a.docx", "label": "1"}, explanation="Plan.")
    result = editor.document.edit({"commands": [command]}, author="Lawrence", read_source=lambda _: source)
    return editor, result.results[0].message


def test_a_copy_from_another_file_keeps_its_pictures_and_the_fields_that_a_precedent_does():
    editor, message = copy_with_picture_and_fields(uploads.picture((8, 8)))
    assert "Left out" not in message
    agreed = check_and_accept(editor).export()
    saved = unzip_parts(agreed)["word/document.xml"].decode()
    [own, copied] = re.findall(r'w:name="(\w+)"', saved)
    assert own == "_Ref1" != copied
    assert re.findall(r"(?:REF|SEQ|DOCPROPERTY) \w+", saved) == [f"REF {copied}", "SEQ Figure"]
    package = Package.open(agreed)
    [image] = [each for each in package.relationships(package.main) if each.kind == "image"]
    assert f'embed="{image.id}"' in saved
    assert Image.open(BytesIO(package.read(image.target))).size == (8, 8)
    assert not holding(agreed, "acme") | holding(agreed, "Acme")
    editor.reject()
    assert editor.export() == editor.original


def test_a_picture_that_is_too_large_to_copy_is_reported(monkeypatch):
    monkeypatch.setattr(excerpt_copier, "MAX_PICTURE_BYTES", 10)
    editor, message = copy_with_picture_and_fields(uploads.picture((8, 8)))
    assert "Left out: a picture" in message
    assert not holding(editor.export(), "drawing")


@needs_sdk
def test_a_copied_picture_and_a_schedules_header_are_valid():
    copied, scheduled = copy_with_picture_and_fields(uploads.picture((8, 8)))[0], Editor(signed("Cover Page"))
    send_all(scheduled, add(0, SCHEDULE, new_page=True))
    assert [new_sdk_errors(each.original, each.export()) for each in (copied, scheduled)] == [[], []]


def test_a_new_row_has_the_documents_tick_boxes_and_no_placeholders_emphasis():
    blank = p(run("[Amount]", '<w:b/><w:highlight w:val="yellow"/>'))
    boxes = p("[ x ]", TAB, "Yes") + p("[    ]", TAB, "No")
    editor = Editor.of(table(row("Key", "Value"), row("Renews", cell(boxes)), row("Fee", cell(blank))), "End")
    new_row = {"type": "table_op", "op": "insert_row_after", "find": "Fee"}
    send_all(editor, {**new_row, "cells": ["Bonus", "£10"]}, {**new_row, "cells": ["Car", "[x] Yes\n[ ] No"]})
    assert typed(editor)[7:-1] == ["Bonus", "£10", "Car", "[ x ]\tYes", "[    ]\tNo"]
    assert not editor.blocks[8].runs[0].marks


def test_text_after_an_unformatted_empty_line_and_its_note_take_the_size_of_the_text():
    editor = Editor.of(p(sized("The parties agree to this.", 16)), "<w:p/>")
    send_all(editor, add(1, "It has counterparts."), {"type": "note", "find": "this.", "markdown": "All."})
    parts = unzip_parts(editor.export())
    for name, text in (("document", b"It has counterparts."), ("footnotes", b"All.")):
        assert b'<w:sz w:val="16"/>' in parts[f"word/{name}.xml"].partition(text)[0].rpartition(b"<w:r>")[2]


def test_a_list_level_that_nothing_uses_yet_has_the_font_of_the_level_above():
    numbering = decimal_list(1, "%1.", "%1.%2").replace(
        '<w:lvlText w:val="%1.%2"', '<w:pStyle w:val="Sub"/><w:lvlText w:val="%1.%2"'
    )
    styles = tag(
        "style", tag("name", val="Sub") + tag("pPr", list_property(1)), type="paragraph", styleId="Sub"
    )
    clause = p(sized("The fees are due.", 16), style=NUMBERED)
    editor = Editor.of(clause, numbering=numbering + list_using(1), styles=styles)
    send_all(editor, add(0, "It will pay:\n\n1. interest."))
    assert editor.labels == ["1.", "2.", "2.1"]
    assert editor.blocks[2].runs[0].marks == editor.blocks[0].runs[0].marks
