"""Text that is not in force, or that an agent proposes, never renders as the document's own live text."""

from dataclasses import replace

import pytest

from chambers_core.passages import AuthorKind, SpanState
from chambers_word.formatting.runs import read_marks
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.tree import BODY, Span, Suggestion
from chambers_word.word_file import WordFile
from tests.support.word_files import docx, run
from tests.support.word_markup import note_reference, p, revision, tag, text_box

AGENT = Suggestion("s2", "insert", "Lawrence", "", "agent")
PERSON = Suggestion("s1", "insert", "Ann", "", "person")
IMPORTED = Suggestion("w1", "insert", "Bob", "", "word")
ANCHORS = {"note": note_reference(), "text box": text_box(p("void"))}


def types_of_void(file):
    return {span[1:] for each in markdown_passages(file) for span in each.spans if span.text == "void"}


def with_suggestions(*suggestions):
    file = WordFile(docx(p("void")))
    file.stories[BODY].children[0].content = (Span("void", {}, suggestions),)
    return file


def with_anchors(*content):
    note_id = note_reference().split('w:id="')[1].split('"')[0]
    notes = tag("footnote", p("void"), id=note_id) if "footnoteReference" in content[0] else None
    return WordFile(docx(p(run("See"), *content), footnotes=notes))


@pytest.mark.parametrize("anchor", ANCHORS.values(), ids=ANCHORS)
def test_attached_text_is_deleted_or_hidden_with_its_anchor(anchor):
    hidden = anchor.replace("<w:r>", "<w:r><w:rPr><w:vanish/></w:rPr>", 1)

    assert types_of_void(with_anchors(anchor)) == {(SpanState.LIVE, "", AuthorKind.UNKNOWN)}
    assert types_of_void(with_anchors(hidden)) == {(SpanState.HIDDEN, "", AuthorKind.UNKNOWN)}
    assert types_of_void(with_anchors(revision("del", anchor))) == {
        (SpanState.DELETED, "Ann", AuthorKind.UNKNOWN)
    }


def test_a_note_whose_reference_is_moved_stays_live():
    file = with_anchors(revision("moveTo", note_reference()), revision("moveFrom", note_reference()))
    assert types_of_void(file) == {(SpanState.LIVE, "", AuthorKind.UNKNOWN)}


@pytest.mark.parametrize("toggle", ["strike", "dstrike", "vanish"])
def test_text_that_an_agent_restores_by_changing_its_style_is_the_agents(toggle):
    style = tag("style", tag("rPr", tag(toggle)), type="paragraph", styleId="Void")
    file = WordFile(docx(p("void"), styles=style))
    file.stories[BODY].children[0].suggestions = (AGENT.as_format_change({"styleId": "Void"}, {}),)

    assert types_of_void(file) == {(SpanState.LIVE, "Lawrence", AuthorKind.AGENT)}


def test_a_persons_struck_insertion_that_an_agent_restores_is_the_agents_too():
    restoring = AGENT.as_format_change(read_marks("<w:rPr><w:strike/></w:rPr>"), {})
    file = with_suggestions(PERSON, restoring)
    assert types_of_void(file) == {(SpanState.LIVE, "Ann; Lawrence", AuthorKind.AGENT)}


@pytest.mark.parametrize(("writer", "kind"), [(AGENT, AuthorKind.AGENT), (IMPORTED, AuthorKind.UNKNOWN)])
def test_an_insertion_keeps_its_author_when_a_person_moves_it(writer, kind):
    file = with_suggestions(replace(PERSON, source="person-move"), writer)
    assert types_of_void(file) == {(SpanState.LIVE, f"Ann; {writer.author}", kind)}
