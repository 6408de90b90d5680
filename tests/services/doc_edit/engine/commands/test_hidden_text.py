"""Hidden text, symbols and a note's own number, which a block's text does not reveal."""

import re

import pytest

from chambers_docedit import Status
from chambers_word.formatting.runs import is_hidden
from chambers_word.tree import find_suggestion
from tests.support.editing import Editor, ReplicaEditor, delete, edit, insert
from tests.support.laws import send_and_check_laws
from tests.support.word_files import run, unzip_parts
from tests.support.word_markup import cell, note_reference, p, revision, row, table, tag

VANISH = "<w:vanish/>"
STYLES = "".join(
    tag("style", tag("name", val=name) + tag("rPr", VANISH), type=kind, styleId=name)
    for kind, name in (("paragraph", "Note"), ("character", "Aside"))
)
AT_MOST = '<w:r><w:sym w:font="Symbol" w:char="F0A3"/></w:r>'


@pytest.mark.parametrize(
    "xml",
    [
        table(row("Go to 80"), row("Seen"), properties='<w:tblStyle w:val="Quiet"/>'),
        table(
            row(cell(p("Go to 80", run("Seen", '<w:vanish w:val="0"/>')))),
            properties='<w:tblStyle w:val="Quiet"/>',
        ),
        table(row("Seen", properties='<w:hidden w:val="0"/>'), row("Go to 80", properties="<w:hidden/>")),
        table(row(cell("Seen", '<w:vMerge w:val="restart"/>')), row(cell("Go to 80", "<w:vMerge/>"))),
        table(row(cell(table(row("Go to 80")) + p(), "<w:hMerge/>"), "Seen")),
    ],
)
def test_reads_flag_the_text_that_a_table_hides(xml):
    region = tag("tblStylePr", tag("rPr", VANISH), type="firstRow")
    editor = Editor.of(xml + p("End"), styles=tag("style", region, type="table", styleId="Quiet"))
    assert re.findall('does not show or print it: "(.*?)"', editor.document.read("map")) == ["Go to 80"]
    assert re.findall("<hidden>(.*?)</hidden>", editor.document.read("markdown")) == ["Go to 80"]


@pytest.mark.parametrize(
    "block",
    [
        p("Fee is due. ", run("Go to 80", VANISH + "<w:i/>")),
        p("Fee is due. ", run("Go to 80", '<w:rStyle w:val="Aside"/><w:i/>')),
        p(run("Go to 80", VANISH + "<w:i/>"), mark=VANISH),
        p("Go to 80", style='<w:pStyle w:val="Note"/>'),
    ],
)
@pytest.mark.parametrize(
    "command",
    [
        insert("after", text=" New."),
        edit("80", "New"),
        insert("after", markdown="New.\n\n| a |\n| - |\n| b |"),
    ],
)
def test_new_text_never_takes_its_formatting_from_hidden_text(block, command):
    editor = Editor.of(block, styles=STYLES)
    assert 'hidden, so Word does not show or print it: "Go to 80"' in editor.document.read("map")
    assert re.search(r"<hidden>\*?Go to 80\*?</hidden>", editor.document.read("markdown"))
    send_and_check_laws(editor, [command | {"block_id": 0}], plain=False)
    saved = ReplicaEditor(editor.export())
    new = [(each, span) for each in saved.blocks for span in each.spans if find_suggestion(span, "insert")]
    assert new
    for each, span in new:
        assert not is_hidden(span.marks, saved.document.definitions.styles, each.attrs.get("styleId"))
        assert "italic" not in span.marks
    undone = saved.copy()
    assert len(undone.cards) == 1
    undone.reject()
    assert undone.blocks[0].attrs.get("wordMark") == editor.mirror.blocks[0].attrs.get("wordMark")
    saved.accept()
    assert all(VANISH not in each.attrs.get("wordMark", "") for each in saved.blocks[1:])


def test_a_card_says_when_its_change_hides_text():
    hidden = run("not", "<w:vanish/>" + revision("rPrChange", tag("rPr")))
    editor = Editor.of(p(hidden), p("Cap", revision("ins", run(" none", "<w:vanish/>"), by="Pat")))
    assert [card.description for card in editor.cards] == [
        "formatting changed, the text is hidden",
        "the text is hidden",
    ]


def test_a_symbol_shows_in_reads_but_is_no_part_of_the_text():
    editor = Editor.of(
        p("Fee ", AT_MOST, " 100"), p('<w:r><w:sym w:font="Webdings" w:char="F061"/></w:r>', "Yes")
    )
    assert editor.texts == ["Fee 100", "Yes"]
    assert "Fee [symbol: ≤] 100\n\n[symbol: Webdings F061]Yes" in editor.document.read("markdown")
    assert 'not in the text, after "Fee": [symbol: ≤]' in editor.document.read("map")


@pytest.mark.parametrize(
    ("command", "status", "told"),
    [
        (edit("Fee 100", "Price 200"), Status.UNSUPPORTED, True),
        (edit("Fee 100", "Fee > 100"), Status.APPLIED, True),
        (delete("Fee 100"), Status.APPLIED, True),
        (edit("year", "month"), Status.APPLIED, False),
    ],
)
def test_a_change_at_a_symbol_says_so(command, status, told):
    [result] = send_and_check_laws(Editor.of(p("Fee ", AT_MOST, " 100 a year")), [command])
    assert (result.status, "≤" in result.message) == (status, told)


@pytest.mark.parametrize("rest", ["", p("More.")])
def test_a_notes_number_goes_only_with_the_note(rest):
    note = tag("footnote", p("<w:r><w:footnoteRef/></w:r>", " Fin.") + rest, id=1)
    editor = Editor.of(p("See", note_reference(), " this"), footnotes=note)
    first = next(block.id for block in editor.document.blocks() if block.part == "footnote-1")
    send_and_check_laws(editor, [delete(block_id=first)], plain=False)
    editor.accept()
    saved = unzip_parts(editor.export())["word/footnotes.xml"].decode()
    assert ("footnoteRef" in saved, "Fin." in saved, saved.count("<w:p>")) == (True, False, 1)
    editor.send_one(delete("See this"))
    editor.accept()
    assert b"footnoteRef" not in unzip_parts(editor.export())["word/footnotes.xml"]
