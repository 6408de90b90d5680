import pytest

from chambers_word import part_xml
from chambers_word.fragments import to_text
from chambers_word.names import W_NS, W
from chambers_word.transcripts import Transcripts

BOLD, ITALIC = "<w:rPr><w:b/></w:rPr>", "<w:rPr><w:i/></w:rPr>"
CHANGED = "<w:rPr><w:u/><w:rPrChange>{}</w:rPrChange></w:rPr>"
OTHERWISE_SPELT = f'<x:rPr xmlns:x="{W_NS}"><x:caps/></x:rPr>'


@pytest.mark.parametrize(
    "xml",
    [
        BOLD + ITALIC + BOLD,
        BOLD + "<w:rPr/>" + "<w:rPr />" + ITALIC,
        CHANGED.format(BOLD) + CHANGED.format(ITALIC) + CHANGED.format("<w:rPr/>") + BOLD,
        f"<!--{BOLD}-->{OTHERWISE_SPELT}{BOLD}",
        f"<![CDATA[{BOLD}]]>{OTHERWISE_SPELT}{BOLD}",
        f"<?note {BOLD}?>{OTHERWISE_SPELT}{BOLD}",
        f'<a xmlns:w="other">{BOLD}</a>{OTHERWISE_SPELT}{BOLD}',
    ],
)
def test_each_element_gets_its_own_text_however_the_part_is_spelt(xml):
    data = f'<?xml version="1.0"?><w:body xmlns:w="{W_NS}">{xml}</w:body>'.encode()
    root, transcripts = part_xml.parse("part", data, strict=False), Transcripts()
    transcripts.learn(root, data)
    elements = list(root.iter(W + "rPr"))
    assert [transcripts[each] for each in elements] == [to_text(each) for each in elements]
