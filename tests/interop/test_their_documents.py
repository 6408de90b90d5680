"""We read and edit the documents that Node writes."""

import pytest

from chambers_docedit.engine.planner.results import Status
from chambers_word.document.text import kind_of
from tests.interop.agreement import assert_opens_unchanged, exchange, server_from
from tests.support.editing import ReplicaEditor, delete, edit, insert, restyle

STOCK = """
<h2>Fees</h2>
<p>Pay 😀 <strong>£10</strong> within<br>14 days, see <a href="https://example.com">the old terms</a>.</p>
<ul><li><p>Outer item</p><ol start="5"><li><p>Inner item</p></li></ol></li></ul>
<aside tone="warning">Not ours to read</aside>
<blockquote><p>Ask <span person="ada"></span> first, <code>by post</code></p></blockquote>
<hr>
<pre><code>rate = 4</code></pre>
"""


def test_we_read_and_edit_a_document_in_our_schema(node):
    tab = node.write("<h3>Fees</h3><p>Pay 😀 <b>£10</b> within 14 days.</p>")
    server = server_from(tab)
    assert server.ids == ["doc[0]:paragraph", "doc[1]:paragraph"]
    assert [kind_of(block) for block in server.blocks] == ["heading", "paragraph"]
    assert [(span.text, span.marks) for span in server.blocks[1].spans][1] == ("£10", {"bold": {}})

    server.send(edit("14", "30"), edit("£10", "€12"))
    exchange(server, tab)
    assert server.texts == ["Fees", "Pay 😀 €12 within 30 days."]
    assert_opens_unchanged(node, server)


def test_we_read_a_stock_document(node):
    tab = node.write(STOCK, "stock")
    server = server_from(tab)
    exchange(server, tab, stock=True)
    assert dict(zip(server.ids, server.texts, strict=True)) == {
        "doc[0]:heading": "Fees",
        "doc[1]:paragraph": "Pay 😀 £10 within 14 days, see the old terms.",
        "doc[2]:bulletList[0]:listItem[0]:paragraph": "Outer item",
        "doc[2]:bulletList[0]:listItem[1]:orderedList[0]:listItem[0]:paragraph": "Inner item",
        "doc[4]:blockquote[0]:paragraph": "Ask first, by post",
        "doc[6]:codeBlock": "rate = 4",
    }


def edited_stock(node) -> ReplicaEditor:
    tab = node.write(STOCK, "stockWithSuggestions")
    server = server_from(tab)
    results = server.send(
        edit("Fees", "Charges"),
        edit("£10", "€12"),
        edit("old", "new"),
        edit("Inner", "Nested"),
        edit("post", "hand"),
        restyle("Outer", "italic"),
    )
    assert {each.status for each in results} == {Status.APPLIED}
    exchange(server, tab, stock=True)
    assert_opens_unchanged(node, server, "stockWithSuggestions")
    return server


def test_a_stock_editor_gets_its_document_back_when_our_edits_are_rejected(node):
    before = node.write(STOCK, "stock").call("json")
    server = edited_stock(node)
    server.reject()
    assert assert_opens_unchanged(node, server, "stock").call("json") == before


def test_a_stock_editor_shows_accepted_edits_and_keeps_the_nodes_that_we_do_not_know(node):
    server = edited_stock(node)
    server.accept()
    html = assert_opens_unchanged(node, server, "stock").call("html")
    for kept in (
        "<h2>Charges</h2>",
        "<strong>€12</strong> within<br>14 days",
        ">the new terms</a>",
        "<em>Outer</em>",
        '<ol start="5"><li><p>Nested item</p>',
        '<aside tone="warning">Not ours to read</aside>',
        '<span person="ada"',
        "<code>by hand</code>",
    ):
        assert kept in html


@pytest.mark.parametrize("decision", ["accept", "reject"])
@pytest.mark.parametrize(
    "command",
    [
        delete("within 14"),
        delete("Ask first"),
        edit("Inner item", "Inner\nitem two"),
        edit("rate", "fee"),
        insert("after", find="Inner", text="most"),
        restyle("within 14", "bold"),
    ],
    ids=lambda command: f"{command['type']} {command['find']}",
)
def test_no_text_command_makes_a_stock_editor_drop_anything(node, command, decision):
    tab = node.write(STOCK, "stockWithSuggestions")
    server = server_from(tab)
    assert server.send_one(command).status == (
        Status.UNSUPPORTED if command["find"] == "rate" else Status.APPLIED
    )
    exchange(server, tab, stock=True)
    assert_opens_unchanged(node, server, "stockWithSuggestions")
    getattr(server, decision)()
    exchange(server, tab, stock=True)
    assert_opens_unchanged(node, server, "stock")


def test_the_first_half_of_a_split_keeps_the_id_and_the_second_is_found_by_position(node):
    server = ReplicaEditor.of("Title", "First half. Second half.")
    title, split = server.ids
    tab = node.open(server.replica)
    tab.call("pressEnter", 1, len("First half."))
    exchange(server, tab, stock=True)
    assert [block.attrs["id"] for block in server.blocks] == [title, split, split]
    assert server.ids == [title, split, "doc[2]:paragraph"]
    assert [tab.call("idAt", block, 3) for block in range(3)] == server.ids

    block_id, _, block_hash = tab.blocks[2]
    server.send_one(edit("half", "part", block_id=block_id, expected_block_hash=block_hash))
    exchange(server, tab, stock=True)
    assert server.texts == ["Title", "First half.", "Second part."]
