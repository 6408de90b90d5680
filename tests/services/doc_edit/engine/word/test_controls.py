"""Content controls that keep a value apart from their text: those bound to data, and check boxes."""

import re
from html import escape

import pytest

from chambers_core.passages import SpanState
from chambers_docedit import Document, compare
from chambers_docedit.engine.views.pages import ReadOptions, render_page
from tests.support.editing import Editor, delete, edit, insert
from tests.support.word_displays import with_part
from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import cell, control, p, revision, table, tag

BINDING = tag("dataBinding", xpath="/a[1]/b[1]", storeItemID="{1}")
NOTICE = "[Word replaces the text that follows with"
PLACES = {
    "inline": lambda runs, properties: p("By ", control(runs, properties), " today"),
    "block": lambda runs, properties: control(p(runs), properties),
    "cell": lambda runs, properties: table(tag("tr", control(cell(p(runs)), properties))),
}
everywhere = pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)


def bound(body, value):
    file = with_part(docx(body + p("End")), "customXml", "text/xml", f"<a><b>{escape(value)}</b></a>")
    links = '<Relationships><Relationship Id="a" Type="x/customXmlProps" Target="id.xml"/></Relationships>'
    return zip_parts(
        unzip_parts(file) | {"word/_rels/extra.dat.rels": links, "word/id.xml": '<a itemID="{1}"/>'}
    )


def box(checked):
    return f'<w14:checkbox><w14:checked w14:val="{checked}"/></w14:checkbox>'


def quotable(file, view):
    passages = render_page(Document(file)._tree, ReadOptions(view=view), "v", "").passages
    return "".join(span.text for each in passages for span in each.spans if span.state is SpanState.LIVE)


def rich(text):
    return f"<pkg:package><w:body><w:p><w:r><w:t>{text}</w:t></w:r></w:p></w:body></pkg:package>"


CHOICES = tag("listItem", displayText="England", value="E") + tag("listItem", displayText="Wales", value="W")
# The properties, the text, the data that agrees with it, other data, and how that shows.
TYPES = {
    "text": (BINDING + tag("text"), "Bolt", "Bolt", "Acme", ": Acme"),
    "no type": (BINDING, "Bolt", "Bolt", "Acme", ": Acme"),
    "no store": (tag("dataBinding", xpath="/a/b"), "Bolt", "Bolt", "Acme", ": Acme"),
    "emptied": (BINDING, "Bolt", "Bolt", "", " nothing"),
    "prompt": (BINDING + tag("showingPlcHdr"), "Name", "", "Acme", ": Acme"),
    "choice": (BINDING + tag("dropDownList", CHOICES), "England", "E", "W", ": Wales"),
    "date": (
        BINDING + tag("date", fullDate="2020-05-01T00:00:00Z"),
        "1 May",
        "2020-05-01T00:00:00",
        "2021-06-02",
        ": 2021-06-02",
    ),
    "box": (BINDING + box(0), "☐", "false", "true", ": ☒"),
    "rich": (BINDING, "Bolt", rich("Bolt"), rich("A &amp; B"), ": A & B"),
}


@everywhere
@pytest.mark.parametrize("view", ["markdown", "map"])
@pytest.mark.parametrize(("properties", "text", "same", "other", "shown"), TYPES.values(), ids=TYPES)
def test_text_that_word_would_replace_cannot_be_quoted(place, view, properties, text, same, other, shown):
    fresh, stale = (bound(place(run(text), properties), value) for value in (same, other))
    assert text in quotable(fresh, view)
    assert NOTICE not in Document(fresh).read(view)
    assert text not in quotable(stale, view)
    assert "End" in quotable(stale, view)
    assert f"{NOTICE}{shown}]" in Document(stale).read(view)


@everywhere
def test_the_bound_value_is_found_by_a_search(place):
    document = Document(bound(place(run("Bolt"), BINDING), "Acme"))
    assert f"{NOTICE}: Acme]<hidden>Bolt</hidden>" in document.read(contains="acme")


def test_of_two_controls_with_one_binding_only_the_stale_one_is_hidden():
    file = bound(p(control(run("Acme"), BINDING), " and ", control(run("Bolt"), BINDING), " agree"), "Acme")
    assert quotable(file, "markdown") == "Acme and  agreeEnd"


@everywhere
def test_a_decision_that_the_data_will_follow_leaves_nothing_stale(place):
    editor = Editor(bound(place(run("Acme") + revision("ins", run(" Ltd")), BINDING), "Acme Ltd"))
    editor.reject()
    assert NOTICE not in editor.document.read() + Document(editor.export()).read()


def test_a_pending_deletion_of_one_control_leaves_the_data_for_the_others():
    name = control(run("Acme"), BINDING)
    redline = compare(*(bound(p(name) + p("By ", each, " today"), "Acme") for each in (name, ""))).redline
    assert b"<b>Acme</b>" in unzip_parts(redline)["word/extra.dat"]
    assert NOTICE not in Document(redline).read()


@everywhere
@pytest.mark.parametrize(
    "command",
    [edit("☐", "☒"), edit("☐", "Yes"), delete("☐")],
    ids=["tick", "words", "delete"],
)
def test_the_character_of_a_check_box_cannot_be_edited(place, command):
    editor = Editor(docx(place(run("☐"), box(0)) + p("End")))
    assert editor.send_one(command).status == "unsupported"
    assert editor.export() == editor.original


@pytest.mark.parametrize(
    "command",
    [delete(block_id=0), delete("By ☐ today"), edit("today", "now"), insert("after", find="☐", text=" noon")],
    ids=["block", "words around", "word beside", "insertion beside"],
)
def test_a_check_box_can_be_deleted_whole_or_edited_around(command):
    editor = Editor(docx(PLACES["inline"](run("☐"), box(0)) + p("End")))
    assert editor.send_one(command).status == "applied"


@everywhere
@pytest.mark.parametrize("stored", [0, 1])
@pytest.mark.parametrize(("decision", "expected"), [("accept", b"1"), ("reject", b"0")])
def test_deciding_a_tick_from_word_sets_the_state(place, stored, decision, expected):
    tick = revision("del", run("☐")) + revision("ins", run("☒"))
    editor = Editor(docx(place(tick, box(stored)) + p("End")))
    getattr(editor, decision)()
    xml = unzip_parts(editor.export())["word/document.xml"]
    assert re.findall(rb'<w14:checked w14:val="(.)"', xml) == [expected]
