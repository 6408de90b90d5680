"""A file either opens, and can then be read, decided and saved, or is refused with a sentence of ours."""

import random
import time
from copy import deepcopy

import pytest
from lxml import etree

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.offline import OfflineDocument
from chambers_docedit.review.cards import cards
from chambers_docedit.review.choice import Many
from chambers_docedit.views.block_map import map_entries
from chambers_word import limits
from tests.support.editing import Desk, edit
from tests.support.word_checks import paragraph_texts
from tests.support.word_files import docx, run, unzipped, zipped
from tests.support.word_markup import BEGIN, FIELD_END, LIST, NUMBERED, cell, control, p, row, table, tag
from tests.support.word_revision_kinds import ANYWHERE, IN_THE_BODY
from tests.support.word_rewriting import rewritten
from tests.support.word_structures import NEIGHBOURS, PARTS

BODIES = [case.tracked for case in (ANYWHERE | IN_THE_BODY).values()] + [*map(p, NEIGHBOURS.values())]
STYLES = tag("style", tag("name", val="heading 1") + tag("pPr", NUMBERED), type="paragraph", styleId="H")
VALUES = ("", "0", "-1", "1", "9", "1e9", "2147483647", "9" * 5000, "NaN", "٣", "%9{", "?", "end", "é\n")


def mutate(root, chance):
    elements = list(root.iter())
    element, other = chance.choice(elements[1:] or elements), chance.choice(elements)
    name = chance.choice(element.keys() or [None])
    match chance.randrange(7):
        case 0 if name:
            del element.attrib[name]
        case 1 | 2 if name:
            element.set(name, chance.choice(VALUES))
        case 3:
            element.tag = other.tag
        case 4:
            other.insert(chance.randint(0, len(other)), deepcopy(element))
        case 5:
            element.append(etree.Comment("note"))
            element[-1].tail = "stray"
        case _ if element is not root:
            element.getparent().remove(element)


def mangled(seed):
    chance = random.Random(seed)
    body = "".join(chance.sample(BODIES, 3)) + p("Title", style=tag("pStyle", val="H"))
    parts = unzipped(docx(body, header=chance.choice(BODIES), styles=STYLES, numbering=LIST, **PARTS))
    name = chance.choice(["word/document.xml"] * 20 + list(parts))
    root = etree.fromstring(parts[name])
    for _ in range(chance.randint(1, 6)):
        mutate(root, chance)
        # Each mutation picks among elements, so comments are settled by a round trip.
        xml = etree.tostring(root)
        etree.strip_tags(root, etree.Comment)
    data = bytearray(zipped(parts | {name: xml}))
    if chance.random() < 0.1:
        data[chance.randrange(len(data))] = chance.randrange(256)
    return bytes(data)


def use(data, *, accept):
    try:
        file = OfflineDocument(data)
        list(map_entries(file.document, list(file.document.blocks())))
    except (Invalid, TooLarge):
        return "refused"
    cards(file.document)
    OfflineDocument(rewritten(data))
    file.decide(Many(), accept=accept)
    OfflineDocument(file.save())
    return "works"


def test_a_mangled_file_either_works_or_is_refused():
    outcomes = [use(mangled(seed), accept=seed % 2 == 0) for seed in range(300)]
    assert outcomes.count("works") > 200
    assert "refused" in outcomes


def refused_quickly(data, message):
    started = time.process_time()
    with pytest.raises(TooLarge, match=message):
        OfflineDocument(data)
    assert time.process_time() - started < 1


def test_fifty_thousand_blocks_open_and_one_more_does_not():
    assert len(list(OfflineDocument(docx("<w:p/>" * 50_000)).document.blocks())) == 50_000
    refused_quickly(docx("<w:p/>" * 50_000, header="<w:p/>"), "more than 50,000 paragraphs")
    refused_quickly(docx("<w:p />" * 50_001), "more than 50,000 paragraphs")


def test_a_small_file_of_countless_elements_is_refused_unparsed():
    refused_quickly(docx("<w:p/>" * 3_000_000), "more than 50,000 paragraphs")
    refused_quickly(docx(p("A"), styles="<a/>" * limits.MAX_TAGS), "XML tags")


def test_countless_blocks_that_are_not_paragraphs_are_refused():
    refused_quickly(docx("<w:tbl/>" * 200_001), "tables, rows, cells")


def test_fields_and_comments_cannot_pile_up_without_end():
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
    desk = Desk(docx(nest(250)))
    assert desk.one(edit("Deep", "Deeper", occurrence="all")).status == "applied"
    assert "Deeper" in paragraph_texts(desk.export(with_explanations=True), "accept")
    for depth in (260, 1000):
        refused_quickly(docx(nest(depth)), "nested too deeply")
