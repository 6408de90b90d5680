"""No save and no edit changes the font, whether it is named or comes from the theme."""

import pytest

from tests.support.editing import Editor, edit, insert, restyle
from tests.support.word_checks import outline
from tests.support.word_files import docx, run
from tests.support.word_markup import p
from tests.support.word_rewriting import rewrite_every_block

GARAMOND = '<w:rFonts w:ascii="Garamond" w:hAnsi="Garamond" w:eastAsia="SimSun" w:cs="Arial"/>'
THEME = '<w:rFonts w:asciiTheme="majorHAnsi" w:hAnsiTheme="majorHAnsi"/>'
SIZE = '<w:sz w:val="21"/><w:szCs w:val="28"/>'
every_font = pytest.mark.parametrize("font", [GARAMOND, THEME], ids=["named", "theme"])


def accepted(data, *commands):
    editor = Editor(data)
    assert {result.status for result in editor.send(*commands)} == {"applied"}
    return outline(editor.export(), "accept")


@every_font
def test_a_save_with_no_edits_changes_no_font(font):
    data = docx(p(run("Pay", font + SIZE), mark=font))
    assert Editor(data).export() == data
    assert outline(rewrite_every_block(data)) == outline(data)


@every_font
def test_new_text_keeps_the_typeface(font):
    def line(text):
        return p(run(text, font + SIZE), mark=font + SIZE)

    commands = (
        edit("now", "later"),
        insert("before", block_id=0, text="Do "),
        insert("after", block_id=1, text="Filled"),
        insert("after", block_id=2, markdown="Added"),
    )
    before = docx(line("pay now") + p(mark=font + SIZE) + line("End"))
    assert accepted(before, *commands) == outline(
        docx("".join(map(line, ("Do pay later", "Filled", "End", "Added"))))
    )


@every_font
def test_removing_bold_keeps_the_font(font):
    before, after = (docx(p(run("Pay", font + bold + SIZE))) for bold in ("<w:b/><w:bCs/>", ""))
    assert accepted(before, restyle("Pay", remove=["bold"])) == outline(after)
