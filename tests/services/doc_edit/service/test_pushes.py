"""What an editor may and may not push."""

import pytest
from pycrdt import Doc, Map, Text, XmlElement, XmlFragment, XmlText

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.yjs.encoding import FORMAT, STRING, Decoder, Struct, decode_state_vector
from chambers_docedit.yjs.pushes import MAX_NEW_ELEMENTS
from chambers_docedit.yjs.replica import Replica
from tests.support.editing import ReplicaEditor, insert
from tests.support.laws import shape
from tests.support.typists import Typist
from tests.support.word_checks import new_audit_errors
from tests.support.word_files import paragraph

EMPTY_UPDATE = b"\0\0"
GRID = "<w:tblPr/><w:tblGrid><w:gridCol/></w:tblGrid>"
TABLE = f"<w:tbl>{GRID}<w:tr><w:tc>{paragraph('Cell')}</w:tc></w:tr></w:tbl>"


def body(typist: Typist) -> XmlFragment:
    return typist.doc.get("default", type=XmlFragment)


def nest(depth: int, typist: Typist) -> None:
    holder = body(typist)
    with typist.doc.transaction():
        for _ in range(depth):
            holder = holder.children.insert(0, XmlElement("contentControl"))


def set_attribute(name: str, value):
    return lambda typist: body(typist).children[0].attributes.__setitem__(name, value)


OUTSIDE_SCHEMA = {
    "a node": lambda typist: body(typist).children.append(XmlElement("script")),
    "a row outside a table": lambda typist: body(typist).children.append(XmlElement("tableRow")),
    "a paragraph in a paragraph": lambda typist: (
        body(typist).children[0].children.append(XmlElement("paragraph"))
    ),
    "bare text": lambda typist: body(typist).children.append(XmlText("loose")),
    "a mark": lambda typist: typist.texts[0].format(0, 2, {"blink": {}}),
    "a mark's attribute": lambda typist: typist.texts[0].format(0, 2, {"bold": {"weight": "9"}}),
    "a mark with no object": lambda typist: typist.texts[0].format(0, 2, {"bold": True}),
    "a suggestion": lambda typist: typist.texts[0].format(0, 2, {"diffSuggestion--x": {"id": 5}}),
    "broken XML": lambda typist: typist.texts[0].format(0, 2, {"word": {"xml": "<w:rPr>"}}),
    "an embed": lambda typist: typist.texts[0].insert_embed(0, {"a": 1}),
    "an attribute": set_attribute("onclick", "x"),
    "a wrong type": set_attribute("indentLeft", "far"),
    "not a number": set_attribute("indentLeft", float("nan")),
    "a story": lambda typist: typist.doc.get("header9", type=XmlFragment).children.append(
        XmlElement("paragraph")
    ),
    "another root": lambda typist: typist.doc.get("notes", type=Text).insert(0, "x"),
    "a comment": lambda typist: typist.doc.get("comments", type=Map).update({"1": {"author": "Alice"}}),
    "deep nesting": lambda typist: nest(100, typist),
    "very deep nesting": lambda typist: nest(MAX_NEW_ELEMENTS - 1, typist),
}


@pytest.mark.parametrize("act", OUTSIDE_SCHEMA.values(), ids=OUTSIDE_SCHEMA)
def test_what_is_outside_the_schema_is_refused(act):
    server = ReplicaEditor.of("Some text.")
    typist = Typist(server.replica.snapshot())
    act(typist)
    with pytest.raises(Invalid, match="schema"):
        server.push(typist.push())


def test_too_much_at_once_is_refused():
    server = ReplicaEditor.of("Some text.")
    typist = Typist(server.replica.snapshot())
    with typist.doc.transaction():
        for _ in range(MAX_NEW_ELEMENTS + 1):
            body(typist).children.insert(0, XmlElement("paragraph"))
    with pytest.raises(TooLarge):
        server.push(typist.push())


@pytest.mark.parametrize("depth", [0, 1, 2])
def test_a_table_that_editors_have_emptied_is_saved_as_word_needs_it(depth):
    server = ReplicaEditor.of(TABLE, "After.")
    typist = Typist(server.replica.snapshot())
    holder = body(typist).children[0]
    for _ in range(depth):
        holder = holder.children[0]
    del holder.children[0]
    server.push(typist.push())
    assert new_audit_errors(server.original, server.export()) == []
    assert ReplicaEditor(server.export()).texts == ["", "After."][depth < 2 :]


def var_uint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + var_uint(value >> 7)


def forge_update(after: tuple[int, int], kind: int, *content: str) -> bytes:
    """Encode one struct by a new client, placed after a stored struct."""
    texts = b"".join(var_uint(len(each)) + each.encode() for each in content)
    return bytes([1, 1, 7, 0, 0x80 | kind]) + b"".join(map(var_uint, after)) + texts + b"\0"


def stored_structs(server: ReplicaEditor) -> list[Struct]:
    decoder = Decoder(server.replica.snapshot())
    return [struct for _ in range(decoder.read_uint()) for struct in decoder.read_structs()]


LONG = ["Some text."] * 50
"""Enough paragraphs for a first update in several parts."""


def reopen(*paragraphs: str) -> ReplicaEditor:
    """Load the document again, so that its edits and its first update come from different clients."""
    server = ReplicaEditor.of(*paragraphs)
    server.replica = Replica.load([server.replica.first_update], server.document.definitions)
    return server


@pytest.mark.parametrize("content", [(FORMAT, "bold", "{}"), (STRING, "x")], ids=["a mark", "text"])
def test_what_follows_an_attribute_never_reaches_yjs(content, capfd):
    server = reopen(*LONG)
    server.push(EMPTY_UPDATE)
    server.send(insert("after", block_id=0, markdown="Added here."))
    (elsewhere := server.copy()).send(insert("after", block_id=0, markdown="Added at another replica."))
    server.replica.receive(elsewhere.updates[-1])
    before = server.replica.state_vector()
    attributes = [(struct.client, struct.start) for struct in stored_structs(server) if struct.has_key]
    assert len(dict(attributes)) == 3
    for attribute in attributes:
        with pytest.raises(Invalid, match="an attribute's value"):
            server.push(forge_update(attribute, *content))
    assert (server.replica.state_vector(), capfd.readouterr().err) == (before, "")


@pytest.mark.parametrize("typed_later", [False, True])
def test_nothing_comes_between_the_halves_of_a_stored_emoji(typed_later):
    server = ReplicaEditor.of(*LONG, "Some text." if typed_later else "😀", *LONG)
    if typed_later:
        typist = Typist(server.replica.snapshot())
        typist.type_after("text", "😀")
        server.push(typist.push())
    [(client, start)] = [
        each[:2] for each in stored_structs(server) if (each.kind, each.end - each.start) == (STRING, 2)
    ]
    half_deleted = b"\0\1" + var_uint(client) + b"\1" + var_uint(start) + b"\1"
    for update in (forge_update((client, start), STRING, "x"), half_deleted):
        with pytest.raises(Invalid, match="two halves"):
            server.push(update)
    server.push(forge_update((client, start + 1), STRING, "x"))
    assert "😀x" in "".join(server.texts)


def test_a_keystroke_reads_neither_the_whole_document_nor_its_comments(monkeypatch):
    server = ReplicaEditor.of(*LONG)
    typist = Typist(server.replica.snapshot())
    server.push(EMPTY_UPDATE)
    monkeypatch.delattr(Replica, "snapshot")
    monkeypatch.delattr(Map, "to_py")
    typist.type_after("Some", "!")
    server.push(typist.push())
    assert server.texts[0] == "Some! text."


@pytest.mark.parametrize("as_first_client", [False, True])
def test_a_new_editor_is_sent_the_document_in_its_current_state(as_first_client):
    server = reopen(*LONG, TABLE, "😀")
    typist = Typist(server.replica.snapshot())
    if as_first_client:
        typist.doc = Doc(client_id=stored_structs(server)[0].client)
        typist.doc.apply_update(server.replica.snapshot())
    typist.type_after("Cell", "s")
    del body(typist).children[3]
    server.push(typist.push())
    server.send(insert("after", block_id=0, markdown="Added."))
    editor = Replica.load([sent := server.replica.missing_update(b"")], server.document.definitions)
    assert shape(editor.document) == shape(server.document)
    assert decode_state_vector(editor.state_vector()) == decode_state_vector(server.replica.state_vector())
    # Yjs keeps only the last list of structs that an update has for a client.
    assert sent[0] == len(decode_state_vector(editor.state_vector()))
