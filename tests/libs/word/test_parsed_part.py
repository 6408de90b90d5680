"""A part is read and saved the same way whether or not its properties can be abbreviated."""

import random
from dataclasses import replace

import pytest
from lxml import etree

from chambers_core.errors import Invalid
from chambers_word.markup.wml import W_NS, parse_part, to_xml
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.word_file import WordFile
from tests.support.word_files import docx, paragraph, run, unzip_parts

BOLD, ITALIC = "<w:rPr><w:b/></w:rPr>", "<w:rPr><w:i/></w:rPr>"
CHANGED = "<w:rPr><w:u/><w:rPrChange>{}</w:rPrChange></w:rPr>"
FOREIGN = '<w:rPr><w14:ligatures w14:val="none"/></w:rPr>'
ABBREVIATED = [
    BOLD + ITALIC,
    BOLD + "<w:rPr/><w:rPr /><w:rPr></w:rPr><w:rPr ><w:i/></w:rPr>",
    f"<w:pPr><w:keepNext/>{BOLD}</w:pPr>{BOLD}",
    "<w:rPr>\n  <w:b />\n</w:rPr>",
    "<w:rPr><w:rFonts w:ascii='宋体 > &#65;'/></w:rPr>",
    CHANGED.format(BOLD) + CHANGED.format("<w:rPr/>") + CHANGED.format("<w:rPr ><w:i/></w:rPr>"),
    f"<w:r>{FOREIGN}</w:r>",
]
NOT_ABBREVIATED = [
    f'<x:rPr xmlns:x="{W_NS}"><x:caps/></x:rPr>{BOLD}',
    '<w:rPr><w:ins w:id="1"/></w:rPr>',
    f"<!--{BOLD}-->",
    f"<w:t><![CDATA[{BOLD}]]></w:t>",
    f"<?note {BOLD}?>",
    f'<a xmlns:w="other">{BOLD}</a>',
    f'<a xmlns:w14 = "other">{FOREIGN}</a>',
    '<a xmlns:local="here"><w:rPr><local:b/></w:rPr></a>',
]


def part_bytes(xml, encoding="UTF-8"):
    body = f'<w:body xmlns:w="{W_NS}" xmlns:w14="fourteen">{xml}</w:body>'
    return f'<?xml version="1.0" encoding="{encoding}"?>\r\n{body}'.encode(encoding)


def is_abbreviated(data):
    """Also asserts that reading each element, and saving the part, match a plain parse."""
    plain, part = parse_part("part", data, strict=False), ParsedPart("part", data, strict=False)
    abbreviated = len(list(part.root.iter())) < len(list(plain.iter()))
    for _ in ("as parsed", "expanded"):
        assert etree.tostring(etree.fromstring(part.serialize())) == etree.tostring(plain)
        assert [*map(part.text, part.root.iterchildren("*"))] == [*map(to_xml, plain.iterchildren("*"))]
    return abbreviated


@pytest.mark.parametrize("xml", ABBREVIATED + NOT_ABBREVIATED)
def test_abbreviation_does_not_change_the_content(xml):
    assert is_abbreviated(part_bytes(xml * 2)) == (xml in ABBREVIATED)


@pytest.mark.parametrize("encoding", ["ISO-8859-1", "UTF-16"])
def test_a_part_in_another_encoding_is_not_abbreviated(encoding):
    assert not is_abbreviated(part_bytes('<w:rPr><w:rStyle w:val="é"/></w:rPr>' * 2, encoding))


def test_a_corrupt_part_is_refused_only_if_a_plain_parse_refuses_it():
    rng, outcomes = random.Random(1), set()
    for _ in range(1500):
        tags = "".join(rng.choices(ABBREVIATED * 4 + NOT_ABBREVIATED, k=3) * 2).split("<")
        for _ in range(rng.randrange(3)):
            tags.insert(rng.randrange(1, len(tags)), tags.pop(rng.randrange(1, len(tags))))
        data = part_bytes("<".join(tags))
        try:
            parse_part("part", data, strict=False)
        except Invalid as error:
            outcomes.add("refused")
            with pytest.raises(Invalid, match=str(error)):
                ParsedPart("part", data, strict=False)
        else:
            outcomes.add(is_abbreviated(data))
    assert outcomes == {True, False, "refused"}


def test_a_block_moved_to_another_part_keeps_its_formatting():
    body, header = (f"<w:p>{run('Fee', properties)}</w:p>" * 2 for properties in ("<w:b/>", "<w:i/>"))
    file = WordFile(docx(body + paragraph("End"), header=header))
    body, header = file.stories["default"], file.stories["header1"]
    moved = {
        "default": replace(body, children=[header.children[0], *body.children]),
        "header1": replace(header, children=header.children[1:]),
    }
    saved = unzip_parts(file.save(moved))["word/document.xml"]
    assert (saved.count(b"<w:i/>"), saved.count(b"<w:b/>")) == (1, 2)
