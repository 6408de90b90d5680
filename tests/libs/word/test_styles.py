import pytest

from chambers_ops.demo.sample import agreement
from chambers_word.formatting.styles import Styles
from chambers_word.opc.package import Package
from tests.support.word_files import docx, unzip_parts, zip_parts


def style(style_id, *, name=None, based_on=None, next=None, p="", r="", type="paragraph", default=0):
    links = (("name", name or style_id), ("basedOn", based_on), ("next", next))
    return (
        f'<w:style w:type="{type}" w:styleId="{style_id}" w:default="{default}">'
        + "".join(f'<w:{tag} w:val="{target}"/>' for tag, target in links if target)
        + f"<w:pPr>{p}</w:pPr><w:rPr>{r}</w:rPr></w:style>"
    )


def styles(*definitions, defaults=""):
    xml = f"<w:docDefaults><w:rPrDefault><w:rPr>{defaults}</w:rPr></w:rPrDefault></w:docDefaults>"
    return Styles.of(Package.open(docx("<w:p/>", styles=xml + "".join(definitions))))


def test_a_file_with_no_styles_has_plain_paragraphs():
    none = Styles.of(Package.open(docx("<w:p/>")))
    assert (none.kind("Heading1"), none.num_id(None), none.id_of("heading 1")) == (
        "paragraph",
        None,
        None,
    )
    assert (none.run_property("b", None), none.run_property("sz", None)) == (False, None)
    assert "Normal" not in none


@pytest.mark.parametrize(
    ("style_id", "kind", "level"),
    [
        ("berschrift2", "heading", 2),
        ("Derived", "heading", 2),
        ("Schedule", "heading", 1),
        ("Contents", "paragraph", None),
        ("Zitat", "blockquote", None),
        ("LongQuote", "blockquote", None),
        ("Code", "codeBlock", None),
        ("Unknown", "paragraph", None),
    ],
)
def test_kind_comes_from_names_and_outline_levels(style_id, kind, level):
    german = styles(
        style("berschrift2", name="heading 2"),
        style("Derived", based_on="berschrift2"),
        style("Schedule", p='<w:outlineLvl w:val="0"/>'),
        style("Contents", based_on="berschrift2", p='<w:outlineLvl w:val="9"/>'),
        style("Zitat", name="Quote"),
        style("LongQuote", based_on="Zitat"),
        style("Code", name="HTML Preformatted"),
    )
    assert (german.kind(style_id), german.heading_level(style_id)) == (kind, level)
    assert german.id_of("Heading 2") == "berschrift2"


def test_list_and_level_are_inherited_separately_even_in_a_cycle():
    circular = styles(
        style("One", based_on="Two", p='<w:numPr><w:numId w:val="4"/></w:numPr>'),
        style("Two", based_on="One", p='<w:numPr><w:ilvl w:val="1"/></w:numPr>'),
        style("Off", based_on="Two", p='<w:numPr><w:numId w:val="0"/></w:numPr>'),
    )
    assert [circular.num_id(name) for name in ("Two", "Off")] == [4, 0]


def test_the_next_style_is_the_same_one_unless_another_is_named():
    known = styles(style("Head", next="Body"), style("Sub", based_on="Head"), style("Body", next="Gone"))
    assert [known.next(name) for name in ("Head", "Sub", "Body", None)] == ["Body", "Sub", "Body", None]


@pytest.mark.parametrize(
    ("paragraph_style", "character_style", "bold"),
    [
        (None, None, False),
        ("Bold", None, True),
        ("BoldAgain", None, True),
        ("Unbold", None, False),
        (None, "Strong", True),
        ("Bold", "Strong", False),
        ("Bold", "Weak", True),
        (None, "Bold", False),
    ],
)
def test_bold_toggles_between_kinds_of_style_but_not_within_a_chain(paragraph_style, character_style, bold):
    known = styles(
        style("Bold", r="<w:b/>"),
        style("BoldAgain", based_on="Bold", r='<w:b w:val="true"/>'),
        style("Unbold", based_on="Bold", r='<w:b w:val="0"/>'),
        style("Strong", type="character", r="<w:b/>"),
        style("Weak", type="character", r='<w:b w:val="0"/>'),
    )
    assert known.run_property("b", paragraph_style, character_style) is bold


def test_a_toggle_in_the_document_defaults_stays_on():
    assert styles(style("Italic", r="<w:i/>"), defaults="<w:i/>").run_property("i", "Italic") is True


def test_other_properties_come_from_the_nearest_style_that_sets_them():
    known = styles(
        style("Normal", default=1, r='<w:sz w:val="20"/><w:u w:val="single"/><w:rFonts w:cs="Arial"/>'),
        style("Apart"),
        style("Large", type="character", r='<w:sz w:val="40"/><w:u w:val="none"/>'),
        defaults='<w:sz w:val="24"/><w:rFonts w:ascii="Georgia"/>',
    )
    sizes = [known.run_property("sz", *pair) for pair in [(None,), ("Gone",), ("Apart",), (None, "Large")]]
    assert sizes == ["20", "20", "24", "40"]
    assert [known.run_property("u", None), known.run_property("u", None, "Large")] == ["single", None]
    assert known.run_property("rFonts", None) == "Georgia"


def test_a_theme_typeface_wins_over_a_named_one():
    parts = unzip_parts(agreement())
    parts["word/styles.xml"] = parts["word/styles.xml"].replace(
        b'w:ascii="Arial"', b'w:ascii="Courier" w:asciiTheme="minorHAnsi"'
    )
    assert Styles.of(Package.open(zip_parts(parts))).run_property("rFonts", None) == "Arial"
