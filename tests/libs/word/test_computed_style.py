from chambers_word.formatting.paragraphs import compute_style
from chambers_word.word_file import WordFile
from tests.support.word_files import docx
from tests.support.word_markup import p, tag


def test_a_list_overrides_a_style_which_overrides_its_base_and_the_defaults():
    def style(name, inside):
        return tag("style", inside, type="paragraph", styleId=name)

    defaults = tag("rPrDefault", tag("rPr", tag("rFonts", ascii="Georgia") + tag("sz", val=22)))
    base = tag("pPr", tag("spacing", after=120) + tag("ind", left=100) + tag("jc", val="center"))
    clause = tag("pPr", tag("numPr", tag("numId", val=1)) + tag("jc", val="both"))
    level = tag("lvlText", val="%1.") + tag("pPr", tag("ind", left=720, hanging=360)) + tag("rPr", tag("b"))
    file = WordFile(
        docx(
            p("Term", style=tag("pStyle", val="Clause")),
            styles=tag("docDefaults", defaults)
            + style("Base", base)
            + style("Clause", tag("basedOn", val="Base") + clause),
            numbering=tag("abstractNum", tag("lvl", level, ilvl=0), abstractNumId=0)
            + tag("num", tag("abstractNumId", val=0), numId=1),
        )
    )
    layout, text, label = compute_style(next(file.stories["default"].blocks()).attrs, file.definitions)
    assert layout == {"text_align": "justify", "space_after": 6, "indent_left": 36, "indent_first_line": -18}
    assert (text.typeface, text.size, text.bold) == ("Georgia", 11, False)
    assert label == text._replace(bold=True)
