"""A file either opens, and can then be read, decided and saved, or is refused with one of our own errors."""

import time

import pytest

from chambers_core.errors import TooLarge
from chambers_docedit import Document
from chambers_word import limits
from tests.fuzz import word_files
from tests.support.editing import Editor, edit
from tests.support.word_checks import paragraph_texts
from tests.support.word_files import docx, run
from tests.support.word_markup import BEGIN, FIELD_END, cell, control, p, row, table, tag


def test_a_mangled_file_either_works_or_is_refused():
    outcomes = [word_files.case(seed) for seed in range(300)]
    assert outcomes.count("works") > 200
    assert "refused" in outcomes


def refused_quickly(data, message):
    started = time.process_time()
    with pytest.raises(TooLarge, match=message):
        Document(data)
    assert time.process_time() - started < 1


def test_fifty_thousand_blocks_open_and_one_more_does_not():
    assert len(Document(docx("<w:p/>" * 50_000)).blocks()) == 50_000
    refused_quickly(docx("<w:p/>" * 50_000, header="<w:p/>"), "more than 50,000 paragraphs")
    refused_quickly(docx("<w:p />" * 50_001), "more than 50,000 paragraphs")


def test_a_small_file_of_countless_elements_is_refused_unparsed():
    refused_quickly(docx("<w:p/>" * 3_000_000), "more than 50,000 paragraphs")
    refused_quickly(docx(p("A"), styles="<a/>" * limits.MAX_TAGS), "XML tags")


def test_countless_blocks_that_are_not_paragraphs_are_refused():
    refused_quickly(docx("<w:tbl/>" * 200_001), "tables, rows, cells")


def test_fields_and_comments_cannot_nest_without_limit():
    starts = "".join(tag("commentRangeStart", id=number) for number in range(20_000))
    for content in (starts, BEGIN * 20_000 + FIELD_END * 20_000):
        refused_quickly(docx(p(content, "A")), "fields or comments")


def nested(wrap, inside, depth):
    for _ in range(depth):
        inside = wrap(inside)
    return inside


NESTINGS = {
    "tables": lambda depth: nested(lambda xml: table(row(cell(xml + p()))), p("Deep"), depth // 3),
    "blocks": lambda depth: nested(lambda xml: tag("customXml", xml), p("Deep"), depth),
    "controls": lambda depth: p(nested(control, run("Deep"), depth // 2)),
    "tags": lambda depth: p(nested(lambda xml: tag("smartTag", xml), run("Deep"), depth)),
    "boxes": lambda depth: nested(
        lambda xml: p(f"<w:r><w:pict>{tag('txbxContent', xml)}</w:pict></w:r>"), p("Deep"), depth // 4
    ),
}


@pytest.mark.parametrize("nest", NESTINGS.values(), ids=NESTINGS)
def test_the_deepest_nesting_that_opens_can_be_edited_and_deeper_is_refused(nest):
    editor = Editor(docx(nest(250)))
    assert editor.send_one(edit("Deep", "Deeper", occurrence="all")).status == "applied"
    assert "Deeper" in paragraph_texts(editor.export(with_internal=True), "accept")
    for depth in (260, 1000):
        refused_quickly(docx(nest(depth)), "nested too deeply")
