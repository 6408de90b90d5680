"""Lists as Word saves them after "Restart at 1": only the first item names the list that restarts."""

import pytest

from chambers_docedit import Status
from tests.support.editing import Editor, delete, insert
from tests.support.laws import send_and_check_laws
from tests.support.word_markup import decimal_list, list_property, list_using, p, tag


def item(text, num, level=0, style=""):
    return p(text, style=list_property(level, num) + style)


RESTART = tag("lvlOverride", tag("startOverride", val=1), ilvl=0)
LISTS = decimal_list(1, "%1.0", "%1.%2") + decimal_list(2, "%1.")
LISTS += list_using(1, 1) + list_using(2, 2) + list_using(2, 3, RESTART)


@pytest.fixture
def editor() -> Editor:
    return Editor.of(
        item("Services", 1), item("Methods", 1, 1), "They include", item("a", 2), item("b", 2),
        item("Standards", 1, 1), "They include:", item("c", 3), item("d", 2), item("e", 2),
        numbering=LISTS,
    )  # fmt: skip


@pytest.mark.parametrize(
    "commands",
    [
        [delete(block_id=7)],
        [delete(block_id=7, through_block_id=8)],
        [delete(block_id=7), delete(block_id=8)],
        [delete(block_id=8), delete(block_id=7)],
        [{"type": "list_op", "block_id": 7, "op": "convert"}],
        [{"type": "list_op", "block_id": 7, "op": "unwrap"}],
    ],
)
def test_the_list_still_starts_at_one_whatever_is_decided(editor, commands):
    assert {each.status for each in send_and_check_laws(editor, commands)} == {Status.APPLIED}
    for card in editor.cards:
        decided = Editor(editor.export())
        decided.accept(card.id)
        decided.reject()
        numbers = [label for label in decided.labels[7:] if label[:1].isdigit()]
        assert numbers == ["1.", "2."][: len(numbers)]
    assert next(label for label in editor.labels[7:] if label[:1].isdigit()) == "1."


def test_an_item_is_not_deleted_if_the_next_cannot_take_the_restart(editor):
    editor.send_one({"type": "set_block", "block_id": 8, "attrs": {"textAlign": "center"}}, author="Ann")
    [result] = send_and_check_laws(editor, [delete(block_id=7)])
    assert (result.status, "restart" in result.message) == (Status.UNSUPPORTED, True)


def test_a_conversion_is_described_as_one(editor):
    editor.send_one({"type": "list_op", "block_id": 4, "op": "convert"})
    assert [card.description for card in Editor(editor.export()).cards] == ["numbers changed to bullets"]


@pytest.mark.parametrize(("label", "head", "end"), [("1.1", 1, 5), ("1.2", 5, 10)])
def test_a_clause_keeps_its_items_though_they_are_not_indented(editor, label, head, end):
    assert [block.id for block in editor.document.blocks(label=label)] == editor.ids[head:end]
    send_and_check_laws(editor, [insert("after", block_id=head, markdown="New Title")], plain=False)
    assert editor.texts[end] == "New Title"


def test_the_last_recital_does_not_take_in_the_clauses():
    editor = Editor.of(item("We wish to.", 2), "IT IS AGREED:", item("Services", 1), numbering=LISTS)
    assert [block.id for block in editor.document.blocks(label="1")] == editor.ids[:1]


def test_a_heading_that_changes_level_takes_that_levels_number_and_indent():
    top, under = (
        tag("ind", firstLine=twips) + tag("outlineLvl", val=at) for at, twips in enumerate((180, 720))
    )
    editor = Editor.of(item("A", 1, 0, top), item("B", 1, 1, under), item("C", 1, 0, top), numbering=LISTS)
    send_and_check_laws(editor, [{"type": "set_block", "block_id": 2, "attrs": {"level": 2}}])
    assert (editor.labels[2], editor.blocks[2].format["indentFirstLine"]) == ("1.2", 36)
