import pytest

from chambers_docedit import Status
from tests.support.editing import Editor, restyle
from tests.support.laws import send_and_check_laws
from tests.support.word_checks import new_audit_errors, outline
from tests.support.word_files import paragraph, run

ARIAL = '<w:rFonts w:ascii="Arial"/><w:spacing w:val="4"/>'


def formatted(editor: Editor, command: dict) -> dict:
    """The marks of the last words, once the command has been through Word and been accepted."""
    [result] = send_and_check_laws(editor, [command | {"block_id": 0}])
    assert result.status == Status.APPLIED
    assert new_audit_errors(editor.original, editor.export()) == []
    assert outline(editor.export(), "reject") == outline(editor.original)
    editor.accept()
    return Editor(editor.export()).blocks[0].runs[-1].marks


@pytest.mark.parametrize("kind", ["bold", "italic", "underline", "strike", "subscript", "superscript"])
def test_a_mark_is_added_and_no_other_changes(kind):
    editor = Editor.of(f"<w:p>{run('the Fees', ARIAL)}</w:p>")
    assert formatted(editor, restyle("Fees", kind)) == {kind: {}, "textStyle": {"fontFamily": "Arial"}}
    assert editor.blocks[0].runs[0].text == "the "


@pytest.mark.parametrize(
    ("mark", "stored"),
    [
        ({"kind": "textStyle", "attrs": {"fontSize": 14}}, {"textStyle": {"fontSize": "14pt"}}),
        ({"kind": "textStyle", "attrs": {"fontSize": "10.5pt"}}, {"textStyle": {"fontSize": "10.5pt"}}),
        ({"kind": "textStyle", "attrs": {"color": "#112233"}}, {"textStyle": {"color": "#112233"}}),
        ({"kind": "textStyle", "attrs": {"textDecorationLine": "line-through"}}, {"strike": {}}),
        ({"kind": "highlight"}, {"highlight": {"color": "#ffff00"}}),
        ({"kind": "code"}, {"code": {}}),
    ],
)
def test_marks_with_attributes(mark, stored):
    assert str(formatted(Editor.of("the Fees"), restyle("Fees", mark))).lower() == str(stored).lower()


def test_a_link_is_added_and_its_address_stays_text():
    href = 'https://example.com/?a=1&b="2"'
    editor = Editor.of("the Policy")
    marks = formatted(editor, restyle("Policy", {"kind": "link", "attrs": {"href": href}}))
    assert marks["link"]["href"].replace("%22", '"') == href


def test_bold_that_a_style_supplies_can_be_removed_and_needs_no_adding():
    styles = (
        '<w:style w:type="paragraph" w:styleId="Loud"><w:name w:val="Loud"/><w:rPr><w:b/></w:rPr></w:style>'
    )
    editor = Editor.of(paragraph("the Fees", '<w:pStyle w:val="Loud"/>'), styles=styles)
    assert editor.send_one(restyle("Fees", "bold")).status == Status.NO_CHANGE
    formatted(editor, restyle("Fees", remove=["bold"]))
    assert '<w:b w:val="0"/>' in editor.mirror.blocks[0].spans[-1].marks["word"]["xml"]


def test_the_card_says_what_changes():
    editor = Editor.of(f"<w:p>{run('Fees', '<w:i/>')}</w:p>")
    editor.send_one(restyle("Fees", "bold", remove=["italic"]))
    assert [(card.kind, card.description) for card in editor.cards] == [("format", "bold, italic removed")]
