"""Someone types in a real editor while our update is on its way to them."""

import random

import pytest

from chambers_docedit.engine.planner.results import Status
from tests.interop.agreement import assert_opens_unchanged, exchange
from tests.support.editing import ReplicaEditor, delete, edit, insert, refine, restyle, withdraw
from tests.support.word_files import run

RED = {"kind": "textStyle", "attrs": {"color": "#FF0000"}}
COMMANDS = {
    "edit": edit("14 days", "thirty € days"),
    "insert": insert("after", find="Pay", text=" promptly"),
    "delete": delete("of the invoice"),
    "format": restyle("within 14", "bold", RED),
    "new block": insert("after", markdown="A new clause.", block_id=0),
    "delete block": delete(block_id=0),
    "set_block": {"type": "set_block", "kind": "heading", "attrs": {"level": 1}, "block_id": 0},
    "list_op": {"type": "list_op", "op": "wrap_ordered", "block_id": 0},
}
# The emoji is last, so that no later offset can fall between its two UTF-16 units.
KEYS = "αβγδεζηθικλμ🙂"


@pytest.fixture
def server() -> ReplicaEditor:
    sized = '<w:sz w:val="22"/>'
    bookmark = '<w:bookmarkStart w:id="1" w:name="due"/><w:bookmarkEnd w:id="1"/>'
    return ReplicaEditor.of(
        f"<w:p>{run('Pay £5 within 14 days ', sized)}{bookmark}{run('of the invoice.')}</w:p>",
        "Late is late.",
    )


def type_all_over(tab, keys: str, seed: str) -> None:
    generator, blocks = random.Random(seed), len(tab.blocks)
    for index, key in enumerate(keys):
        tab.call("type", index % blocks, generator.randrange(40), key)


def assert_typed_once(server: ReplicaEditor, keys: str) -> None:
    everything = "".join(span.text for block in server.blocks for span in block.spans)
    assert {key: everything.count(key) for key in keys} == dict.fromkeys(keys, 1)


@pytest.mark.parametrize("name", COMMANDS)
def test_two_people_type_during_a_batch(node, server, name):
    tabs = node.open(server.replica), node.open(server.replica)
    assert server.send_one(COMMANDS[name]).status == Status.APPLIED
    type_all_over(tabs[0], KEYS, name)
    type_all_over(tabs[1], "абвгдежз", name[::-1])
    exchange(server, *tabs)
    assert_typed_once(server, KEYS + "абвгдежз")
    assert len(server.cards) == 1


@pytest.mark.parametrize("name", COMMANDS)
def test_someone_types_during_a_withdrawal(node, server, name):
    made = server.send_one(COMMANDS[name]).diff_suggestion_id
    tab = node.open(server.replica)
    assert server.send_one(withdraw(made)).status == Status.APPLIED
    type_all_over(tab, KEYS, name)
    exchange(server, tab)
    assert_typed_once(server, KEYS)


def test_someone_types_during_a_refinement(node, server):
    made = server.send_one(edit("14", "thirty working")).diff_suggestion_id
    tab = node.open(server.replica)
    assert server.send_one(refine(made, "sixty")).status == Status.APPLIED
    type_all_over(tab, KEYS, "refine")
    exchange(server, tab)
    assert_typed_once(server, KEYS)


def test_typing_brings_a_withdrawn_block_back_into_view(node, server):
    made = server.send_one(COMMANDS["new block"]).diff_suggestion_id
    tab = node.open(server.replica)
    server.send_one(withdraw(made))
    tab.call("type", 1, 0, "Mine")
    exchange(server, tab)
    assert server.texts[1] == "Mine"
    assert "hidden" not in tab.call("html")


def test_typing_elsewhere_in_the_block_does_not_undo_a_change_of_format(node, server):
    tab = node.open(server.replica)
    server.send_one(restyle("Pay £5 within 14 days ", RED))
    tab.call("type", 0, 1, "α")
    exchange(server, tab)
    styles = [span.marks["textStyle"] for span in server.blocks[0].spans if "within" in span.text]
    assert styles == [{"fontSize": "11pt", "color": "#FF0000"}]


@pytest.mark.parametrize("decision", ["accept", "reject"])
def test_typing_elsewhere_in_the_block_does_not_bring_back_a_decided_suggestion(node, server, decision):
    server.send(COMMANDS["format"], edit("£5", "£6"))
    tab = node.open(server.replica)
    getattr(server, decision)()
    tab.call("type", 0, 1, "α")
    exchange(server, tab)
    assert list(server.cards) == []
    assert_typed_once(server, "α")


HYPHEN = "<w:r><w:noBreakHyphen/></w:r>"
BOOKMARK = '<w:bookmarkEnd w:id="1"/>'
JOINED = '<w:pPr><w:rPr><w:del w:id="7" w:author="Ada"/></w:rPr></w:pPr>'


@pytest.mark.parametrize(
    ("paragraphs", "gone"),
    [
        pytest.param([run("Pay non") + HYPHEN + run("cash sums now")], "non-cash", id="an atom is removed"),
        pytest.param([run("Void") + BOOKMARK + run("Pay sums now")], "Void", id="a text is emptied"),
        pytest.param([run("Pay a") + HYPHEN + run("b") + HYPHEN + run("c sums now")], "a-b-c", id="both"),
        pytest.param([JOINED + run("Pay "), run("sums ") + BOOKMARK + run("now")], None, id="blocks join"),
    ],
)
def test_two_people_type_in_a_block_that_a_decision_has_fragmented(node, paragraphs, gone):
    server = ReplicaEditor.of(*(f"<w:p>{each}</w:p>" for each in paragraphs))
    if gone:
        server.send_one(delete(gone))
    server.accept()
    tabs = assert_opens_unchanged(node, server), node.open(server.replica)
    tabs[0].call("type", 0, 99, "!")
    tabs[1].call("type", 0, 99, "!")
    exchange(server, *tabs)
    assert server.texts == ["Pay sums now!!"]

    server.send(edit("Pay sums now", "Repay the sums today"))
    server.accept()
    exchange(server, *tabs)
    assert server.texts == ["Repay the sums today!!"]
