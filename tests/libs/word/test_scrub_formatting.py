"""Scrubbing content that styles, lists and colours hide in a precedent."""

import pytest

from chambers_word.scrub.scrubber import scrub_file
from tests.support.word_files import docx, run, unzip_parts
from tests.support.word_markup import LIST, NUMBERED, cell, p, row, table, tag


@pytest.mark.parametrize(
    ("region", "look", "remaining"),
    [
        ("firstRow", {"firstRow": 1}, "cd"),
        ("firstRow", {"val": "0000"}, "abcd"),
        ("lastCol", {"val": "0100"}, "ac"),
        ("band1Horz", {"firstRow": 1}, "ab"),
        ("seCell", {"lastRow": 1, "lastColumn": 1}, "abc"),
        ("wholeTable", {}, ""),
    ],
)
def test_text_hidden_by_a_table_style_region_is_removed(region, look, remaining):
    style = tag("style", tag("tblStylePr", tag("rPr", "<w:vanish/>"), type=region), type="table", styleId="T")
    grid = table(row("a", "b"), row("c", "d"), properties=tag("tblStyle", val="T") + tag("tblLook", **look))
    copy = unzip_parts(scrub_file(docx(grid + p("End"), styles=style)).data)["word/document.xml"].decode()
    assert "".join(letter for letter in "abcd" if f">{letter}<" in copy) == remaining


def test_words_are_removed_from_unused_list_levels():
    unused = tag("lvl", tag("lvlText", val="Acme Schedule %1.%2"), ilvl=1)
    lists = LIST.replace("%1.", "Part %1").replace("</w:lvl>", "</w:lvl>" + unused)
    copy = unzip_parts(scrub_file(docx(p("One", style=NUMBERED), numbering=lists)).data)["word/numbering.xml"]
    assert (b'"Part %1"' in copy, b'"%1.%2"' in copy, b"Acme" in copy) == (True, True, False)


WHITE = p(run("Acme", '<w:color w:val="FFFFFF"/>'))


@pytest.mark.parametrize(
    ("body", "reported"),
    [
        (WHITE, ["white text"]),
        (table(row(cell(WHITE, tag("shd", val="clear", fill="000080")))) + p("End"), []),
        (p(run("Acme", '<w:sz w:val="2"/>')), ["tiny text"]),
        (
            p('<w:r><w:pict><v:shape><v:imagedata cropright="32768f"/></v:shape></w:pict></w:r>'),
            ["the cropped edges of a picture"],
        ),
    ],
)
def test_barely_visible_content_is_reported(body, reported):
    assert scrub_file(docx(body)).barely_visible == reported
