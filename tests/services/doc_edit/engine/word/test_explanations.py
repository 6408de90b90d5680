"""An explanation is for our own lawyer. The file may go to the other side."""

import pytest
from lxml import etree

from chambers_word.opc.package import Package
from chambers_word.word_file import WordFile
from tests.support.editing import Editor, delete, edit, insert
from tests.support.word_checks import audit_errors, new_audit_errors, paragraph_texts
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import (
    LOCATIONS,
    comment,
    comment_range,
    control,
    field,
    p,
    revision,
    row,
    table,
)
from tests.support.word_revisions import W, tags

WHY = "We can fall back to <45> & no lower."
MARKERS = tags("commentRangeStart commentRangeEnd commentReference")


def explained(data, command=None):
    editor = Editor(data)
    assert (
        editor.send_one({**(command or edit("14", "30", occurrence="all")), "explanation": WHY}).status
        == "applied"
    )
    return editor


def markers(data):
    roots = (etree.fromstring(xml) for xml in unzip_parts(data).values())
    return [marker for root in roots for marker in root.iter(*MARKERS)]


def assert_valid_comments(editor, texts):
    saved = editor.export(with_internal=True)
    comments = WordFile(saved).comments
    assert [(each["author"], each["text"]) for each in comments.values()] == texts
    for number in comments:
        assert tuple(each.tag for each in markers(saved) if each.get(W + "id") == number) == MARKERS
    assert len(markers(saved)) == len(MARKERS) * len(comments)
    assert new_audit_errors(editor.original, saved) == []
    assert paragraph_texts(saved, "accept") == paragraph_texts(editor.export(), "accept")
    return saved


@pytest.mark.parametrize("place", LOCATIONS)
def test_an_export_has_no_trace_of_them(place):
    saved = explained(LOCATIONS[place](p("in 14 days"), p("End"))).export()
    assert not any(b"fall back" in xml or b"comment" in xml for xml in unzip_parts(saved).values())


@pytest.mark.parametrize("place", LOCATIONS)
def test_when_asked_for_they_are_comments_where_word_allows_one(place):
    editor = explained(LOCATIONS[place](p("in 14 days"), p("End")))
    for marker in markers(assert_valid_comments(editor, [("Lawrence", WHY)])):
        assert not list(marker.iterancestors(*tags("hdr ftr txbxContent ins del")))


@pytest.mark.parametrize(
    "command", [delete(block_id=0), insert("after", block_id=1, markdown="One\n\nTwo")], ids=["row", "blocks"]
)
def test_a_change_of_structure_gets_one_comment(command):
    assert_valid_comments(explained(docx(table(row("Fee")) + p("End")), command), [("Lawrence", WHY)])


@pytest.mark.parametrize(
    "holder",
    [
        control(run("in 14 days"), "<w:text/>"),
        f'<w:hyperlink w:anchor="top">{run("in 14 days")}</w:hyperlink>',
        field(" FORMTEXT ", "in 14 days"),
    ],
    ids=["control", "link", "field"],
)
def test_a_comment_goes_around_what_holds_the_change(holder):
    saved = assert_valid_comments(explained(docx(p("Pay ", holder, "."))), [("Lawrence", WHY)])
    start, end, _ = markers(saved)
    assert start.getprevious().findtext(W + "t") == "Pay "
    assert start.getprevious().getprevious() is None
    assert end.getnext().getnext().findtext(W + "t") == "."


def test_they_join_existing_comments_even_one_whose_revision_was_decided():
    existing = comment(p("Too", revision("ins", run(" short"))))
    editor = explained(docx(p(comment_range("Pay"), " in 14 days"), comments=existing))
    editor.reject(author="Ann")
    assert_valid_comments(editor, [("Carol", "Too"), ("Lawrence", WHY)])


def test_a_plain_save_after_one_with_explanations_has_none():
    editor = explained(docx(p("in 14 days")))
    file = WordFile(editor.original)
    assert markers(file.save(editor.mirror.document.stories, with_internal=True))
    assert file.save(editor.mirror.document.stories) == editor.export()


def test_the_first_comment_in_a_file_is_well_formed():
    editor = Editor.of("Pay now")
    editor.send_one(edit("now", "later"))
    saved = editor.export(with_internal=True)
    package = Package.open(saved)
    [part] = package.related(package.main, "comments")
    assert package.content_type(part).endswith("wordprocessingml.comments+xml")
    assert [each["text"] for each in WordFile(saved).comments.values()] == ["Because."]
    assert set(audit_errors(saved)) <= set(audit_errors(editor.original))
