"""A copy reports watermarks, and text that cannot be told from its background."""

import pytest

from chambers_docedit import clean_copy
from chambers_word.scrub.scrubber import scrub_file
from tests.support.ooxml_parts import OOXML, with_part
from tests.support.word_files import docx, run
from tests.support.word_markup import cell, control, p, replace_in_parts, row, table, tag

SAME = "text in the colour of its background"
NAVY, SHADE = tag("color", val="000080"), tag("shd", val="clear", fill="000085")
DRAWING = f'xmlns:a="{OOXML}/drawingml/2006/main" xmlns:wp="{OOXML}/drawingml/2006/wordprocessingDrawing"'
SHAPE = "http://schemas.microsoft.com/office/word/2010/wordprocessingShape"
STYLES = (
    tag("style", tag("pPr", SHADE), type="paragraph", styleId="Shaded")
    + tag("style", tag("rPr", NAVY), type="character", styleId="Navy")
    + tag("style", tag("tblStylePr", tag("tcPr", SHADE), type="firstRow"), type="table", styleId="Head")
    + tag("style", tag("rPr", tag("color", val="FFFFFF")), type="table", styleId="Pale")
)


def text(properties=NAVY, style=""):
    return p(run("secret", properties), style=style)


def grid(*rows, properties):
    return table(*(row(cell(each)) for each in rows), properties=properties) + p("End")


def vml(attributes, inside=""):
    return p(f"<w:r><w:pict><v:shape {attributes}>{inside}</v:shape></w:pict></w:r>")


def anchor(*, name="Shape", height=9, rotation=0, fill="", content=""):
    box = tag("txbxContent", content or p("DRAFT"))
    shape = f'<s:spPr><a:xfrm rot="{rotation}"/>{fill}</s:spPr><s:txbx>{box}</s:txbx>'
    return p(
        f'<w:r><w:drawing><wp:anchor {DRAWING} behindDoc="1"><wp:extent cx="9" cy="{height}"/>'
        f'<wp:docPr id="1" name="{name}"/><a:graphic><a:graphicData uri="{SHAPE}">'
        f'<s:wsp xmlns:s="{SHAPE}">{shape}</s:wsp></a:graphicData></a:graphic></wp:anchor></w:drawing></w:r>'
    )


def reported(file):
    return [each.text for each in clean_copy(file).leftovers]


@pytest.mark.parametrize(
    ("body", "kind"),
    [
        (text(NAVY + SHADE), SAME),
        (text(style=SHADE), SAME),
        (text(tag("rStyle", val="Navy"), tag("pStyle", val="Shaded")), SAME),
        (text(NAVY + tag("highlight", val="darkBlue")), SAME),
        (text(tag("highlight", val="black")), SAME),
        (text(tag("color", val="808080") + tag("shd", val="pct50", color="000000", fill="FFFFFF")), SAME),
        (text(tag("color", val="000000") + tag("shd", val="solid", color="auto")), SAME),
        (table(row(cell(text(), SHADE))) + p("End"), SAME),
        (grid(text(), properties=SHADE), SAME),
        (grid(text(), p(run("shown", NAVY)), properties=tag("tblStyle", val="Head")), SAME),
        (text(NAVY + tag("shd", val="clear", fill="auto", themeFill="accent1")), SAME),
        (text(tag("color", val="FF0000", themeColor="accent1") + SHADE), SAME),
        (vml('fillcolor="#000080"', f"<v:textbox>{tag('txbxContent', text())}</v:textbox>"), SAME),
        (anchor(fill='<a:solidFill><a:schemeClr val="accent1"/></a:solidFill>', content=text()), SAME),
        (text(tag("color", val="000000", themeColor="background1")), "white text"),
        (text(tag("color", val="000080", themeColor="accent1", themeTint="08")), "white text"),
        (text("<w14:textFill><w14:noFill/></w14:textFill>"), "white text"),
        (grid(text(""), properties=tag("tblStyle", val="Pale")), "white text"),
        (text(), None),
        (text(SHADE), None),
        (text(NAVY + tag("highlight", val="yellow"), SHADE), None),
        (text(tag("color", val="FFFFFF"), tag("pStyle", val="Shaded")), None),
    ],
)
def test_text_in_the_colour_of_its_background_is_reported(body, kind):
    colours = '<a:lt1><a:sysClr lastClr="FFFFFF"/></a:lt1><a:accent1><a:srgbClr val="000080"/></a:accent1>'
    elements = f"<a:themeElements><a:clrScheme>{colours}</a:clrScheme></a:themeElements>"
    theme = f"<a:theme {DRAWING}>{elements}</a:theme>"
    file = with_part(docx(body, styles=STYLES), "theme", "theme", "word/theme.xml", theme)
    assert reported(file) == ([f"{kind}: secret"] if kind else [])


def test_text_in_the_colour_of_the_page_is_reported():
    file = replace_in_parts(docx(text()), ("<w:body>", tag("background", color="000080") + "<w:body>"))
    assert reported(file) == [f"{SAME}: secret"]


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        (vml('id="a"', '<v:textpath string="DRAFT"/>'), ["a watermark: DRAFT"]),
        (vml('id="WordPictureWatermark1"', "<v:imagedata/>"), ["a watermark"]),
        (vml('style="z-index:-5;mso-position-vertical:center"', "<v:imagedata/>"), ["a watermark"]),
        (control(vml(""), tag("docPartObj", tag("docPartGallery", val="Watermarks"))), ["a watermark"]),
        (anchor(name="PowerPlusWaterMarkObject"), ["a watermark: DRAFT"]),
        (anchor(rotation=18_900_000), ["a watermark: DRAFT"]),
        (anchor(height=5_000_000), ["a watermark: DRAFT"]),
        (anchor(), []),
        (vml('style="z-index:-5;height:40pt"', "<v:imagedata/>"), []),
        (vml('style="visibility:hidden"', '<v:textpath string="DRAFT"/>'), []),
    ],
)
def test_a_watermark_is_reported_and_a_logo_is_not(header, expected):
    assert reported(docx(p("Pay"), header=header)) == expected


def test_the_report_on_a_precedent_quotes_none_of_its_text():
    file = docx(text(NAVY + SHADE), header=vml("", '<v:textpath string="Acme"/>'))
    assert scrub_file(file).barely_visible == ["a watermark", SAME]
