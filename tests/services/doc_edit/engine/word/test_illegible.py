"""Text that nobody could read on the page is hidden in a read."""

import pytest

from chambers_docedit import Document
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile
from tests.support.word_files import docx, run
from tests.support.word_markup import cell, p, row, table, tag, text_box

WHITE, DARK = tag("color", val="FFFFFF"), tag("shd", val="clear", fill="1F3A5F")
TEXT, TINY = run("waived", WHITE), run("waived", tag("sz", val=2))
BEHIND = '<w:r><w:pict><v:rect style="position:absolute;z-index:-1" fillcolor="black"/></w:pict></w:r>'
STYLES = (
    tag("style", tag("rPr", WHITE), type="paragraph", styleId="White")
    + tag("style", tag("pPr", DARK), type="paragraph", styleId="Banner")
    + tag("style", tag("tblStylePr", tag("tcPr", DARK), type="firstRow"), type="table", styleId="Dark")
)
HIDDEN = {
    "white": p("Rent", TEXT),
    "tiny": p("Rent", TINY),
    "tiny in a box": p(text_box(p(TINY))),
    "white by style": p("waived", style=tag("pStyle", val="White")),
    "white in a cell": table(row(cell(p(TEXT)))),
    "dark on dark": table(row(cell(p(run("waived", tag("color", val="1F3A5F"))), DARK))),
}
VISIBLE = {
    "red": p(run("waived", tag("color", val="FF0000"))),
    "run": p(run("waived", WHITE + DARK)),
    "paragraph": p(TEXT, style=DARK),
    "paragraph style": p(TEXT, style=tag("pStyle", val="Banner")),
    "cell": table(row(cell(p(TEXT), DARK))),
    "table": table(row(cell(p(TEXT))), properties=DARK),
    "table style": table(row(cell(p(TEXT))), properties=tag("tblStyle", val="Dark")),
    "box": p(text_box(p(TEXT))),
    "shape": p(BEHIND) + p(TEXT),
}


@pytest.mark.parametrize("name", HIDDEN | VISIBLE)
def test_only_text_that_cannot_be_seen_is_hidden(name):
    file = docx((HIDDEN | VISIBLE)[name] + p("End"), styles=STYLES)
    spans = [span for each in markdown_passages(WordFile(file)) for span in each.spans]
    [state] = [span.state.name for span in spans if "waived" in span.text]
    assert state == ("HIDDEN" if name in HIDDEN else "LIVE")
    assert ("hidden" in str(Document(file).read())) == (name in HIDDEN)
