"""Checks that the editors in Node and our replica hold the same document."""

from pycrdt import Doc, XmlFragment, XmlText

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.yjs.replica import Replica
from chambers_word.document.text import hash_of, text_of
from tests.interop.node import NodeProcess, Tab
from tests.support.editing import ReplicaEditor


def assert_opens_unchanged(node: NodeProcess, server: ReplicaEditor, kit: str = "chambers") -> Tab:
    """The editor writes nothing, sees our blocks, and would itself have written what we wrote."""
    tab = node.open(server.replica, kit)
    assert tab.send() == []
    assert tab.blocks == blocks_of(server.document)
    stories = server.document.stories
    assert read_yjs(tab.copy(), stories) == read_yjs(server.replica.snapshot(), stories)
    return tab


def exchange(server: ReplicaEditor, *tabs: Tab, stock: bool = False) -> None:
    """Deliver all that is in flight, and check that every copy agrees, as does a server that restarts."""
    while updates := [*server.updates, *(update for tab in tabs for update in tab.send())]:
        server.updates.clear()
        for update in updates:
            # A stock editor's nodes and marks are outside our schema, so a server would refuse them.
            (server.replica.receive if stock else server.push)(update)
        for tab in tabs:
            tab.receive(updates)
    reloaded = Replica.load([server.replica.snapshot()], server.document.definitions)
    assert blocks_of(reloaded.document) == blocks_of(server.document)
    for tab in tabs:
        assert tab.blocks == blocks_of(server.document)


def server_from(tab: Tab) -> ReplicaEditor:
    server = ReplicaEditor.of("")
    server.replica = Replica.load(tab.send(), server.document.definitions)
    return server


def blocks_of(document: EditableDocument) -> list[tuple[str, str, str]]:
    return [(document.id_of(block), text_of(block), hash_of(block)) for block in document.blocks()]


def read_yjs(update: bytes, stories) -> dict:
    """Each node, attribute, mark key and character in Yjs, read without our model."""
    doc = Doc()
    doc.apply_update(update)
    return {name: _children(doc.get(name, type=XmlFragment)) for name in stories}


def _children(parent) -> list:
    found = []
    for child in parent.children:
        if not isinstance(child, XmlText):
            found.append((child.tag, dict(iter(child.attributes)), _children(child)))
            continue
        for text, formats in child.diff():
            # Where Yjs splits a run of text depends on its history.
            if found and len(found[-1]) == 2 and found[-1][1] == (formats or {}):
                text = found.pop()[0] + text
            found.append((text, formats or {}))
    return found
