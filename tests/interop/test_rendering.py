"""The editor renders a document's content as text, and never as markup."""

from lxml import html

from tests.interop.agreement import server_from
from tests.support.editing import ReplicaEditor, edit

MARKUP = '"><img src=x onerror=alert(1)>'
STYLE = "red; background: url(/seen)"


def render(tab):
    return html.fragment_fromstring(tab.call("html"), create_parent=True)


def test_a_replacement_is_rendered_as_a_deletion_and_an_insertion(node):
    server = ReplicaEditor.of("Pay within 14 days.")
    made = server.send_one(edit("14", "30")).diff_suggestion_id
    marked = render(node.open(server.replica)).findall("p/*")
    assert [(each.tag, each.text, each.get("data-suggestion")) for each in marked] == [
        ("del", "14", made),
        ("ins", "30", made),
    ]


def test_markup_in_text_and_attributes_stays_inert(node):
    marks = {
        "link": {"href": "javascript:alert(1)"},
        "textStyle": {"fontFamily": f'x"; color: {STYLE}', "fontSize": STYLE, "color": STYLE},
        "highlight": {"color": STYLE},
        "diffSuggestion": {"id": ["img", {}], "kind": "img", "author": MARKUP},
    }
    content = [
        {"type": "text", "text": MARKUP, "marks": [{"type": k, "attrs": v} for k, v in marks.items()]},
        {"type": "wordAtom", "attrs": {"xml": MARKUP, "text": ["img", {"src": "x"}]}},
    ]
    attrs = {"id": MARKUP, "kind": "heading", "level": MARKUP, "textAlign": STYLE, "indentLeft": STYLE}
    page = render(
        node.write({"type": "doc", "content": [{"type": "paragraph", "attrs": attrs, "content": content}]})
    )
    assert page.text_content() == MARKUP
    assert page.xpath("//*[@src or @style or @href or @onerror]") == []


def test_html_cannot_bring_in_ids_or_word_xml(node):
    server = server_from(node.write('<p id="a1" word="&lt;w:pPr/&gt;"><a href="javascript:x">Text</a></p>'))
    assert [(block.attrs, block.spans[0].marks) for block in server.blocks] == [({}, {})]
