"""No word is lost, doubled or moved, whatever crosses with it."""

import os
import random
import re
from base64 import b64decode
from collections import Counter
from itertools import product

import pytest

from chambers_core.errors import Invalid
from chambers_docedit.yjs.replica import Replica
from tests.interop.live import LiveEditor, LiveServer, settle
from tests.support.editing import delete, edit, insert, withdraw
from tests.support.word_checks import new_audit_errors, paragraph_texts
from tests.support.word_markup import p, row, table, tag

CLAUSES = "The Buyer shall pay the price. It is due on delivery.", "Risk passes on payment.", "Last."
MODES = pytest.mark.parametrize("suggesting", [True, False], ids=["suggesting", "direct"])
ORDERS = pytest.mark.parametrize("order", [1, -1], ids=["ada first", "ben first"])


def open_two(node, *paragraphs, suggesting=True):
    server = LiveServer.of(*paragraphs)
    return server, *(LiveEditor(node, server, name, suggesting=suggesting) for name in ("Ada", "Ben"))


@MODES
@ORDERS
def test_typing_and_the_caret_follow_a_colleagues_enter(node, suggesting, order):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ada.select("price. |It").press("Enter")
    ben.select("due |on").type("prom")
    settle(*(ada, ben)[::order])
    ben.type("ptly ")
    settle(ada, ben)
    assert server.texts == ["The Buyer shall pay the price.", "It is due promptly on delivery.", *CLAUSES[1:]]


@MODES
@ORDERS
def test_two_enters_in_one_paragraph_double_nothing(node, suggesting, order):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ada.select("pay |the").press("Enter")
    ben.select("price. |It").press("Enter")
    settle(*(ada, ben)[::order])
    assert server.texts == ["The Buyer shall pay", "the price.", "It is due on delivery.", *CLAUSES[1:]]
    assert len({block.attrs["id"] for block in server.blocks}) == 5


@MODES
@ORDERS
def test_typing_and_deleting_follow_a_join(node, suggesting, order):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ada.select("|Risk").press("Backspace")
    ben.select("|payment", "payment|").type("arrival")
    if suggesting:
        ada.push()
        server.accept()
    settle(*(ada, ben)[::order])
    assert server.texts == [CLAUSES[0] + "Risk passes on arrival.", "Last."]


@MODES
@pytest.mark.parametrize("ending", ["reject", "withdraw"])
def test_words_whose_paragraph_has_gone_come_back_as_a_suggestion(node, suggesting, ending):
    server = LiveServer.of("First.", "Last.")
    made = server.send_one(insert("after", block_id=0, markdown="Proposed words.")).diff_suggestion_id
    ben = LiveEditor(node, server, "Ben", suggesting=suggesting)
    ben.select("Proposed |words").type("Mine")
    server.reject(made) if ending == "reject" else server.send_one(withdraw(made))
    settle(ben)
    assert server.texts == ["First.", "Mine", "Last."]
    assert [(card.author, card.suggested_text) for card in server.cards] == [("Ben", "Mine")]
    assert paragraph_texts(server.export(), "reject") == ["First.", "Last."]


def test_words_typed_in_a_row_that_has_gone_follow_the_table(node):
    server = LiveServer.of(table(row("One"), row("Two"), grid="<w:gridCol/>"), "Last.")
    ben = LiveEditor(node, server, "Ben").select("Two|").type("Mine")
    server.send_one({"type": "table_op", "op": "delete_row", "block_id": 1})
    server.accept()
    settle(ben)
    assert server.texts == ["One", "Mine", "Last."]


def test_typing_in_words_as_they_are_struck_survives_accepting_that(node):
    server, _, ben = open_two(node, *CLAUSES, suggesting=False)
    ben.select("is |due").type("now ")
    server.send_one(delete("It is due on delivery."))
    settle(ben)
    server.accept()
    assert server.texts[0] == "The Buyer shall pay the price. now"


@MODES
def test_undo_keeps_what_a_colleague_has_done_to_the_same_text(node, suggesting):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ada.select("price. |It").press("Enter")
    settle(ada, ben)
    ben.select("due |on").type("now ").press("Enter")
    settle(ben, ada)
    ada.press("Mod-z")
    settle(ada, ben)
    assert server.texts == ["The Buyer shall pay the price. It is due now", "on delivery.", *CLAUSES[1:]]
    ada.press("Mod-y")
    settle(ada, ben)
    assert server.texts[:2] == ["The Buyer shall pay the price.", "It is due now"]


def test_the_same_correction_is_made_once(node):
    server, ada, ben = open_two(node, "Pay in 14 days.", suggesting=False)
    settle(*(each.select("|14", "14|").type("30") for each in (ada, ben)))
    assert server.texts == ["Pay in 30 days."]


@pytest.mark.parametrize(
    ("old", "first", "second"),
    [
        ("30", "35", "40"),
        ("30", "45", "60"),
        ("30", "300", "45"),
        ("30", "45", "130"),
        ("750,000", "750,500", "950,000"),
        ("payment", "arrival", "delivery"),
        ("thirty days", "sixty days", "one month"),
    ],
)
def test_the_second_of_two_direct_replacements_becomes_a_suggestion(node, old, first, second):
    server, ada, ben = open_two(node, f"Pay by {old}, please.", suggesting=False)
    settle(ada.select(f"|{old}", f"{old}|").type(first), ben.select(f"|{old}", f"{old}|").type(second))
    assert {card.author for card in server.cards} == {"Ben"}
    assert paragraph_texts(server.export(), "accept") == [f"Pay by {second}, please."]
    assert paragraph_texts(server.export(), "reject")[0].startswith(f"Pay by {first.split()[0]}")


def test_ones_own_deletion_does_not_compete_with_the_typing_that_follows_it(node):
    server, ada, _ = open_two(node, "Pay in 30 days.", suggesting=False)
    ada.select("30|").press("Backspace").push(reply_is_lost=True)
    ada.press("Backspace").type("45").pull()
    settle(ada)
    assert (server.texts, server.cards) == (["Pay in 45 days."], [])


@ORDERS
def test_a_push_with_no_base_is_refused_if_it_would_lose_text(node, order):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=False)
    first, second = (ada.select("|Risk").press("Backspace"), ben.select("Risk |").type("now "))[::order]
    first.push()
    with pytest.raises(Invalid, match="would lose text"):
        server.push(b64decode(second.call("push")["update"]))


def push_without_base(server, editor):
    server.updates.append(server.push(b64decode(editor.call("push")["update"]), editor.author))
    editor.call("acknowledge")


@MODES
@ORDERS
@pytest.mark.parametrize(
    "change",
    [
        lambda ben: ben.select("due |on").type("promptly "),
        lambda ben: ben.select("delivery.|").type(" Or later."),
        lambda ben: ben.select("due |on").press("Enter"),
        lambda ben: ben.select("pay |the").press("Enter"),
        lambda ben: ben.select("price. |It").press("Enter"),
        lambda ben: ben.call("setSuggesting", False) or ben.select("|due", "due |").press("Backspace"),
    ],
    ids=["typing", "typing at the end", "later split", "earlier split", "same split", "deleting"],
)
@pytest.mark.parametrize("is_reloaded", [False, True], ids=["open", "reloaded"])
def test_a_push_with_no_base_is_refused_if_it_crosses_a_split(node, suggesting, order, change, is_reloaded):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ada.select("price. |It").press("Enter")
    change(ben)
    first, second = (ada, ben)[::order]
    first.push()
    if is_reloaded:
        log = [server.replica.first_update, *server.updates]
        server.replica = Replica.load(log, server.document.definitions)
    with pytest.raises(Invalid, match="could misplace words"):
        push_without_base(server, second)


@ORDERS
@pytest.mark.parametrize(
    ("caret", "key", "deleted"),
    [
        ("|Risk", "Backspace", ("|passes", "passes |")),
        ("|Risk", "Backspace", ("|Risk", "payment.|")),
        ("price. |It", "Enter", ("|price", "delivery.|")),
    ],
    ids=["a word of a join", "all of a join", "across a split"],
)
def test_a_push_with_no_base_does_not_bring_back_deleted_words(node, order, caret, key, deleted):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=False)
    first, second = (ada.select(caret).press(key), ben.select(*deleted).press("Backspace"))[::order]
    first.push()
    with pytest.raises(Invalid, match="could misplace words"):
        push_without_base(server, second)


@MODES
def test_pushes_with_no_base_that_cross_no_split_are_stored(node, suggesting):
    server, ada, ben = open_two(node, *CLAUSES, suggesting=suggesting)
    ben.select("due |on").type("now ")
    push_without_base(server, ben)
    ada.pull()
    ben.select("shall |pay").type("not ")
    push_without_base(server, ada.select("price. |It").press("Enter"))
    push_without_base(server, ben)
    push_without_base(server, ada.select("price. |").type("Agreed."))
    assert server.texts[:2] == ["The Buyer shall not pay the price. Agreed.", "It is due now on delivery."]


@pytest.mark.parametrize("seed", range(3))
def test_nothing_is_doubled_in_text_that_repeats(node, seed):
    generator = random.Random(seed)
    server, *editors = open_two(node, "".join(generator.choices("ab", k=40)), suggesting=False)
    expected = Counter(server.texts[0] + "ab" * 12)
    for editor, key in product(editors, "ab" * 6):
        editor.call("select", *[generator.randrange(1, 41)] * 2)
        editor.type(key)
    settle(*editors)
    assert Counter(server.texts[0]) == expected


def test_a_push_waits_only_for_changes_to_its_own_blocks(node):
    server, ada, ben = open_two(node, *CLAUSES)
    for key in "ab":
        ada.select("|Last").type(key).push()
        ben.select("|The").type(key).push()
    assert (server.texts[0][:5], server.texts[2]) == ("abThe", "abLast.")
    ben.select("Last|").type("!").push()
    assert server.texts[2] == "abLast."


_WORD = re.compile(r"Q[a-z]{3}")
_FILLER = ("the ", "the Buyer ", "shall ", "of the ", "")


class Session:
    """Random work. Each word that starts with Q is unique. Those between them repeat, as in a contract."""

    def __init__(self, node, seed: int) -> None:
        self.random = random.Random(seed)
        self.names = map("".join, product("Q", "aeht", "theasl", "theasorlfu"))
        self.words: set[str] = set()
        self.removed: set[str] = set()
        self.deleted: set[str] = set()
        """One of these comes back, struck, if it was accepted as its author deleted it."""
        self.accepted: set[str] = set()
        self.views: list[list[str]] = []
        bookmark = tag("bookmarkStart", id=1, name="due"), tag("bookmarkEnd", id=1)
        self.server = LiveServer.of(
            self.phrase(4),
            p(self.phrase(2), *bookmark, self.phrase(2)),
            self.phrase(3),
            self.phrase() if seed % 4 else table(row(self.phrase(2)), grid="<w:gridCol/>"),
            self.phrase(2),
        )
        self.original = paragraph_texts(self.server.original)
        self.only_suggests = seed % 3 == 0
        self.editors = [
            LiveEditor(node, self.server, name, suggesting=self.only_suggests or self.random.random() < 0.5)
            for name in ("Ada", "Ben")
        ]

    def phrase(self, length: int = 1) -> str:
        self.words.update(words := [next(self.names) for _ in range(length)])
        return "".join(f"{self.random.choice(_FILLER)}{word} " for word in words)

    def stored(self) -> list[str]:
        return _WORD.findall(" ".join("".join(s.plain_text for s in b.spans) for b in self.server.blocks))

    def run(self, steps: int) -> None:
        offline = [False, False]
        for _ in range(steps):
            editor = self.editors[who := self.random.randrange(2)]
            offline[who] ^= self.random.random() < 0.15
            self.random.choices((self.use_keys, self.edit_as_agent, self.decide), (8, 1, 1))[0](editor)
            for act in () if offline[who] else self.random.choices(("push", "pull"), k=2):
                editor.push(reply_is_lost=self.random.random() < 0.2) if act == "push" else self.pull(editor)
        settle(*self.editors)

    def use_keys(self, editor: LiveEditor) -> None:
        text = editor.text
        action = self.random.choice(("type", "type", "type", "enter", "enter", "join", "delete", "bold"))
        pattern = {"join": r"(?<=><)(?!<)", "delete": r"Q\w{3} ", "bold": r"Q\w{3} "}.get(action)
        if not (places := list(re.finditer(pattern or r"(?<=[ <])(?!<)", text))):
            return
        editor.call("select", *(place := self.random.choice(places)).span())
        if action == "type":
            editor.type(self.phrase())
        else:
            editor.press({"enter": "Enter", "bold": "Mod-b"}.get(action, "Backspace"))
        self.views.append(view := _WORD.findall(editor.text))
        lost = set(_WORD.findall(text)) - set(view)
        assert lost <= {place[0].strip()} if action == "delete" else not lost
        self.deleted |= lost

    def edit_as_agent(self, _) -> None:
        word, before = self.random.choice(self.stored()), set(self.words)
        block = next(
            at for at, each in enumerate(self.server.blocks) if word in "".join(s.text for s in each.spans)
        )
        command = self.random.choice((
            lambda: insert("before", find=word, text=self.phrase()),
            lambda: insert("after", block_id=block, markdown=self.phrase() + "*"),
            lambda: edit(word, next(_WORD.finditer(self.phrase()))[0]),
            lambda: delete(block_id=block),
            lambda: {"type": "split", "find": word},
            lambda: {"type": "join", "block_id": block},
        ))()  # fmt: skip
        self.server.send(command)
        self.words = before | set(self.stored())

    def decide(self, _) -> None:
        if cards := self.server.cards:
            before, accept = set(self.stored()), not self.only_suggests and self.random.random() < 0.5
            decided = (self.server.accept if accept else self.server.reject)(
                self.random.choice(cards).id
            ).decided
            texts = (card.suggested_text for card in cards if accept and card.id in decided)
            self.accepted.update(_WORD.findall(" ".join(texts)))
            self.removed |= before - set(self.stored())

    def pull(self, editor: LiveEditor) -> None:
        def around_caret() -> tuple[list[str], list[str]]:
            view = editor.call("view")
            return _WORD.findall(view["text"][: view["caret"]]), _WORD.findall(view["text"][view["caret"] :])

        left, right = around_caret()
        editor.pull(self.random.choice((1, None)))
        new_left, new_right = around_caret()
        assert not ({*left} & {*new_right}) | ({*right} & {*new_left}), "The caret has moved."
        self.views.append(new_left + new_right)


@pytest.mark.parametrize("seed", range(int(os.environ.get("CHAMBERS_SEEDS", "24"))))
def test_random_work_keeps_every_word_once_and_in_order(node, seed):
    session = Session(node, seed)
    session.run(40)
    server, stored = session.server, session.stored()
    kept = session.words - session.removed - (session.deleted - session.accepted.intersection(stored))
    assert sorted(stored) == sorted(kept)
    assert _WORD.findall(session.editors[0].text) == stored
    for view in session.views:
        assert [word for word in view if word in stored] == [word for word in stored if word in view]
    assert new_audit_errors(server.original, exported := server.export()) == []
    if session.only_suggests:
        assert paragraph_texts(exported, "reject") == session.original
        server.reject()
        assert paragraph_texts(server.export()) == session.original
