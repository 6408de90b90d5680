"""A replica finds what a large update changed in one way, and what a small one changed in another."""

from random import Random

import pytest
from pycrdt import merge_updates

from chambers_docedit.storage.history import receive_blocks
from chambers_docedit.yjs import observers
from chambers_docedit.yjs.replica import Replica
from tests.support import scenarios
from tests.support.editing import ReplicaEditor, edit
from tests.support.fuzzing import seeds
from tests.support.laws import shape


def follow(editor):
    """Returns the blocks that each update changed, as they were and as they became."""
    replica = Replica.load([editor.replica.first_update], editor.document.definitions)
    changes = [
        [
            {each.attrs["id"]: (each.attrs, each.content, each.suggestions) for each in side}
            for side in receive_blocks(replica, update)
        ]
        for update in editor.updates
    ]
    assert shape(replica.document) == shape(editor.document)
    return changes


@pytest.mark.parametrize("seed", seeds(20))
def test_both_ways_find_the_same_changes(seed, monkeypatch):
    random = Random(seed)
    editor = ReplicaEditor(scenarios.document(random))
    for decide in (editor.accept, editor.reject):
        for author in ("Lawrence", "Alice"):
            editor.send(*scenarios.batch(random, editor, 5), author=author)
        decide()

    monkeypatch.setattr(observers, "_is_large", lambda _: False)
    from_stories = follow(editor)
    monkeypatch.setattr(observers, "_is_large", lambda _: True)

    assert from_stories
    assert follow(editor) == from_stories


def test_a_rejection_of_many_edits_is_large_although_its_update_is_short():
    editor = ReplicaEditor.of(*["The Customer pays."] * 200, "Once.")
    editor.send(edit("Customer", "Client", occurrence="all"))
    editor.reject()
    editor.send(edit("Once", "Twice"))

    assert len(editor.updates[1]) < 2_000
    assert list(map(observers._is_large, editor.updates)) == [True, True, False]


def test_merged_updates_with_a_gap_are_received():
    editor = ReplicaEditor.of("One.", "Two.", "Three.")
    for word in ("One", "Two", "Three"):
        editor.send(edit(word, "Four"))
    first, second, third = editor.updates
    replica = Replica.load([editor.replica.first_update, first, second], editor.document.definitions)

    replica.receive(merge_updates(first, third))

    assert shape(replica.document) == shape(editor.document)
