"""Whatever holds text can be read and edited, and whatever is beside an edit is left as it was."""

import pytest

from chambers_docedit import Document
from chambers_word.opc.package import Package
from tests.support.corpus import corpus_files
from tests.support.editing import Editor, delete, edit, insert, restyle
from tests.support.word_checks import edited_parts, new_audit_errors, outline
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import (
    BEGIN,
    LOCATIONS,
    cell,
    code,
    comment_range,
    control,
    field,
    note_reference,
    p,
    replace_in_parts,
    row,
    strict,
    table,
    tag,
    text_box,
)
from tests.support.word_structures import CONTAINERS, LINK, NEIGHBOURS, PARTS

END = p("End")


def with_parts(body):
    """An export leaves out a note or a comment that nothing cites."""
    unused = {f"{kind}s": None for kind in ("footnote", "comment") if f"{kind}Reference" not in body}
    return docx(body, **PARTS | unused)


def assert_redlines(before, after, *commands):
    """The export rejects to `before` and accepts to `after`, by the oracle and by our own engine."""
    editor = Editor(before)
    assert [result.status for result in editor.send(*commands)] == ["applied"] * len(commands)
    saved = editor.export()
    assert outline(saved, "reject") == outline(before)
    assert outline(saved, "accept") == outline(after)
    assert new_audit_errors(before, saved) == []
    for decide, expected in ((Document.accept, after), (Document.reject, before)):
        reopened = Editor(saved)
        decide(reopened.document)
        assert outline(reopened.export()) == outline(expected)
    return saved


@pytest.mark.parametrize("hold", CONTAINERS.values(), ids=CONTAINERS)
def test_text_inside_can_be_read_and_edited(hold):
    before, after = (with_parts(p("Pay ", hold(f"in {days} days"), ".")) for days in (14, 30))
    assert "in 14 days" in Document(before).read("map")
    assert_redlines(before, after, edit("14", "30"))


@pytest.mark.parametrize("neighbour", NEIGHBOURS.values(), ids=NEIGHBOURS)
def test_an_edit_on_each_side_leaves_it_alone(neighbour):
    before, after = (with_parts(p(a, " ", neighbour, " ", b)) for a, b in (("One", "two"), ("Six", "ten")))
    assert_redlines(before, after, edit("One", "Six"), edit("two", "ten"))


@pytest.mark.parametrize("place", LOCATIONS)
def test_each_place_can_be_read_and_edited_and_only_its_part_changes(place):
    before, after = (LOCATIONS[place](p(f"in {days} days"), END) for days in (14, 30))
    assert "in 14 days" in Document(before).read("map")
    saved = assert_redlines(before, after, edit("14", "30", occurrence="all"))
    assert edited_parts(before, saved) == edited_parts(before, after)


@pytest.mark.parametrize("place", LOCATIONS)
def test_a_paragraph_can_be_added_at_the_end_of_each_place_and_taken_from_it(place):
    short, long = (LOCATIONS[place](content, END) for content in (p("First"), p("First") + p("Second")))

    def id_of(text, data):
        return next(block.id for block in Document(data).blocks() if block.text == text)

    assert_redlines(short, long, insert("after", markdown="Second", block_id=id_of("First", short)))
    assert_redlines(long, short, delete(block_id=id_of("Second", long)))


def test_merged_nested_and_controlled_cells_survive_an_edit_in_them():
    def file(days):
        merged = row(cell("Fees", tag("gridSpan", val=2)), properties=tag("tblHeader"))
        inner = cell(table(row(f"{days} days")) + p(), tag("vMerge", val="restart"))
        controlled = control(row(cell(p(), tag("vMerge")), control(cell(f"{days} weeks"))))
        return docx(table(merged, row(inner, "Net"), controlled) + END)

    assert_redlines(file(14), file(30), edit("14", "30", occurrence="all"))


def test_a_field_that_runs_over_paragraphs_survives_an_edit_in_one():
    def file(word):
        whole = field(LINK, "One", "</w:p><w:p>", word, "</w:p><w:p>", "Three")
        return docx(f"<w:p>{whole}</w:p>")

    assert_redlines(file("Two"), file("Six"), edit("Two", "Six"))


def test_a_field_shows_its_result_and_not_its_code():
    assert Editor(docx(p("See ", NEIGHBOURS["field in a field's code"]))).texts == ["See inner"]


def test_a_field_that_never_ends_hides_no_text():
    assert Editor(docx(p(BEGIN, code("PAGE"), "One") + p(field("PAGE", "2")) + END)).texts == [
        "One",
        "2",
        "End",
    ]


def test_the_lines_above_notes_are_not_blocks():
    rule = tag("footnote", p("<w:r><w:separator/></w:r>"), type="separator", id=-1)
    before, after = (
        docx(p(note_reference()), footnotes=rule + tag("footnote", p(n), id=1)) for n in ("14", "30")
    )
    assert [block.text for block in Document(before).blocks()] == ["", "14"]
    assert_redlines(before, after, edit("14", "30", occurrence="all"))


def test_a_comment_is_read_and_outlives_its_text():
    editor = Editor(with_parts(p("Pay ", comment_range("soon"), " please")))
    assert 'by Carol on "soon": Too short?' in editor.document.read("map")
    editor.send_one(delete("soon "))
    editor.accept()
    assert outline(editor.export()) == outline(with_parts(p("Pay ", comment_range(), "please")))


LOCKS = {
    "content": tag("lock", val="contentLocked"),
    "content and control": tag("lock", val="sdtContentLocked"),
    "bound to data": tag("dataBinding", xpath="/a", storeItemID="{0}"),
}
LOCKED = {
    "text": lambda lock: p("By ", control(run("Acme Ltd"), lock)),
    "paragraph": lambda lock: control(p("Acme Ltd"), lock),
    "row": lambda lock: table(control(row("Acme Ltd"), lock)),
    "inner control": lambda lock: control(p(control(run("Acme Ltd"))), lock),
    "text box": lambda lock: control(p(text_box(p("Acme Ltd"))), lock),
    "text box within a line": lambda lock: p(control(text_box(p("Acme Ltd")), lock)),
}


@pytest.mark.parametrize("lock", LOCKS.values(), ids=LOCKS)
@pytest.mark.parametrize("hold", LOCKED.values(), ids=LOCKED)
def test_locked_content_is_unsupported(hold, lock):
    editor = Editor(docx(hold(lock) + END))
    [block] = [each.id for each in editor.document.blocks() if "Acme" in each.text]
    commands = (
        edit("Acme", "Bolt", block_id=block),
        insert("after", find="Acme", text=" UK", block_id=block),
        restyle("Acme", "bold", block_id=block),
        delete("Acme", block_id=block),
        delete(block_id=block),
    )
    assert [editor.send_one(command).status for command in commands] == ["unsupported"] * len(commands)
    assert editor.export() == editor.original


def test_a_control_that_only_cannot_be_removed_can_be_filled():
    before, after = (docx(p(control(run(name), tag("lock", val="sdtLocked")))) for name in ("Acme", "Bolt"))
    assert_redlines(before, after, edit("Acme", "Bolt"))


@pytest.mark.parametrize("hold", [LOCKED["text"], LOCKED["paragraph"]], ids=["text", "paragraph"])
def test_a_filled_control_no_longer_shows_its_prompt(hold):
    editor = Editor(docx(hold(tag("showingPlcHdr"))))
    editor.send_one(edit("Acme", "Bolt"))
    expected = outline(docx(hold("").replace("Acme", "Bolt")))
    assert outline(editor.export(), "accept") == expected
    rejected = editor.mirror.copy()
    rejected.reject()
    assert rejected.export() == editor.original
    editor.accept()
    assert outline(editor.export()) == expected


MAIN_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"
FORMS = {
    "dotx": lambda file: replace_in_parts(file, ("document.main", "template.main")),
    "docm": lambda file: replace_in_parts(
        file, (MAIN_TYPE, "application/vnd.ms-word.document.macroEnabled.main+xml")
    ),
    "docx": strict,
}


@pytest.mark.parametrize("extension", FORMS, ids=["dotx", "docm", "strict"])
def test_other_forms_are_edited_and_stay_what_they_are(extension):
    before, after = (FORMS[extension](docx(p(f"{n} days"), header=p(f"{n} days"))) for n in (14, 30))
    saved = assert_redlines(before, after, edit("14", "30", occurrence="all"))
    assert Package.open(saved).extension == extension
    assert Package.open(saved).strict == (extension == "docx")


def test_what_is_added_to_a_strict_file_is_strict():
    editor = Editor(strict(docx(END)))
    markdown = "> Quoted\n\n1. Listed\n\n| A | B |\n| - | - |\n| 1 | 2 |\n\nLast"
    assert editor.send_one(insert("before", block_id=0, markdown=markdown)).status == "applied"
    parts = unzip_parts(editor.export(with_internal=True))
    xml = b"".join(content for name, content in parts.items() if name.startswith("word/"))
    assert {"word/styles.xml", "word/numbering.xml", "word/comments.xml"} <= parts.keys()
    assert b'w:w="100%"' in xml
    for transitional in (b"w:left", b"w:right", b"openxmlformats.org/wordprocessingml"):
        assert transitional not in xml


@pytest.mark.parametrize("path", corpus_files("features"))
def test_a_word_added_to_every_block_of_a_real_file_can_be_rejected(path):
    before = path.read_bytes()
    editor = Editor(before)
    blocks = [block.id for block in editor.document.blocks()][:50]
    results = editor.send(*(insert("after", block_id=block, text=" Added") for block in blocks))
    assert {result.status for result in results} == {"applied"}
    saved = editor.export()
    assert new_audit_errors(before, saved) == []
    reopened = Editor(saved)
    assert sum(block.text.endswith("Added") for block in reopened.document.blocks()) == len(blocks)
    reopened.reject(author="Lawrence")
    assert outline(reopened.export()) == outline(before)


def test_nested_hyperlink_fields_stay_whole():
    def file(word):
        inner = field(' HYPERLINK "https://example.org" ', f"{word} terms")
        return docx(p(field(' HYPERLINK "https://example.com" ', "See ", inner, f" and {word} fees"), "."))

    assert Editor(file("our")).texts == ["See our terms and our fees."]
    assert_redlines(file("our"), file("their"), edit("our", "their", occurrence="all"))
