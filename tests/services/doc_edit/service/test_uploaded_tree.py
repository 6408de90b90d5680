"""An upload keeps the tree that it read from the file. Every other replica reads its tree from Yjs."""

import pytest

from chambers_docedit.engine.views.pages import ReadOptions, render_view
from chambers_docedit.yjs.conversion import import_word_file
from chambers_docedit.yjs.replica import Replica
from tests.support.corpus import corpus_files


def describe(replica):
    document = replica.document
    nodes = (node for story in document.stories.values() for node in story.walk())
    states = [(each.type, each.attrs, each.content, each.suggestions, len(each.children)) for each in nodes]
    return states, document.maps, render_view(document, ReadOptions(view="map"), "v1")


@pytest.mark.parametrize("path", corpus_files())
@pytest.mark.sampled(3)
def test_both_trees_are_the_same(path):
    _, update, document = import_word_file(path.read_bytes(), with_document=True)

    kept = Replica.load([update], document.definitions, document.stories)

    assert describe(kept) == describe(Replica.load([update], document.definitions))
