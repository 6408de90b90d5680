"""Validates an editor's update, applies it to a replica, and checks the changed nodes against the schema.

pycrdt applies part of a malformed update, silently keeps one whose dependencies are missing, and can
overflow its stack on deep nesting. So every pushed update is first decoded here, to its end.
"""

import json
from collections.abc import Callable, Collection, Iterable, Mapping
from typing import Any
from weakref import WeakKeyDictionary

from pycrdt import merge_updates

from chambers_core.errors import Conflict, Invalid, TooLarge
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE, DocumentChange
from chambers_docedit.yjs import encoding
from chambers_docedit.yjs.authorship import TypingAuthor, correct_suggestions
from chambers_docedit.yjs.crossings import Change, ChangeHistory
from chambers_docedit.yjs.encoding import Clocks, Decoder, ItemId, Struct, UnsafeOffsets, schema_error
from chambers_docedit.yjs.first_update import FirstUpdate
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.schema import MARKS, NODES, mark_name
from chambers_word.limits import MAX_BLOCKS, check_blocks
from chambers_word.markup.wml import ILLEGAL_XML_CHARS
from chambers_word.tree import DEFINITIONS, AtomRole, Attrs, Node, Span, Suggestion, diff_attrs
from chambers_word.writing.story_writer import check_writable

MAX_NEW_ELEMENTS = 10_000
"""A paragraph counts as two: the element and its text."""

_MAX_CLIENTS = 100
_MAX_DEPTH = 60
_BLOCK_TYPES = {"paragraph", "table", "contentControl", "wordBlock"}
_CHILD_TYPES = {
    "table": {"tableRow", "contentControl", "wordBlock"},
    "tableRow": {"tableCell", "contentControl", "wordBlock"},
    # Undoing the deletion of a note puts it back.
    "doc": _BLOCK_TYPES | {"note", "textBox"},
}
_LENGTH_ATTRS = ("indentLeft", "indentRight", "indentFirstLine", "spaceBefore", "spaceAfter", "lineSpacing")
_WORD_ROLES = set(AtomRole) - {AtomRole.FOREIGN}


class _OffsetIndex:
    """Tracks one replica's unsafe offsets, at a cost that does not grow with the document."""

    def __init__(self, replica: Replica) -> None:
        self._first = FirstUpdate(replica.first_update)
        self._later = UnsafeOffsets()
        self._later.scan(replica.snapshot(self._first.state_vector))
        self._journal, self._scanned = replica.journal, len(replica.journal)
        self._history, self._decoded = ChangeHistory(), 0

    def catch_up(self) -> None:
        for update in self._journal[self._scanned :]:
            self._later.scan(update)
        self._scanned = len(self._journal)

    def read_history(self) -> tuple[ChangeHistory, Change | None]:
        """Also returns the last change, if it is new. Only a push that has no base needs these."""
        last = None
        for update in self._journal[self._decoded :]:
            self._history.add(last := Change.decode(update))
        self._decoded = len(self._journal)
        return self._history, last

    def is_mid_character(self, item: ItemId) -> bool:
        return item in self._offsets_near(*item).mid_character

    def is_attribute(self, item: ItemId) -> bool:
        return self._offsets_near(*item).is_attribute(item)

    def _offsets_near(self, client: int, clock: int) -> UnsafeOffsets:
        in_first_update = client == self._first.client and clock < self._first.end
        return self._first.offsets_near(clock) if in_first_update else self._later


_INDEXES: WeakKeyDictionary[Replica, _OffsetIndex] = WeakKeyDictionary()


def validate_push(replica: Replica, update: bytes) -> None:
    """Refuse an update that is malformed, uses names outside the schema, or depends on missing changes.

    The document is not changed.
    """
    if replica not in _INDEXES:
        _INDEXES[replica] = _OffsetIndex(replica)
    (stored := _INDEXES[replica]).catch_up()
    clocks = encoding.decode_state_vector(replica.state_vector())

    decoder = Decoder(update)
    pending = _read_structs(decoder, replica.document.stories.keys() - {DEFINITIONS})
    deleted = list(decoder.read_deletions())
    decoder.expect_end()

    splits = {(client, clock) for client, *bounds in deleted for clock in bounds}
    for struct in (each for structs in pending.values() for each in structs):
        splits.update(filter(None, (struct.left and (struct.left[0], struct.left[1] + 1), struct.right)))
    if any(map(stored.is_mid_character, splits)) or decoder.mid_character & {*splits, *clocks.items()}:
        raise Invalid("The update separates the two halves of a character; change whole characters only.")

    _simulate_integration(pending, clocks, stored)
    if any(pending.values()) or not _all_exist(clocks, ((client, end - 1) for client, _, end in deleted)):
        raise Conflict(
            "The update depends on changes that the server lacks; watch again, then push them all."
        )


def _read_structs(decoder: Decoder, stories: Collection[str]) -> dict[int, list[Struct]]:
    """Return each client's structs, last first."""
    if (client_count := decoder.read_uint()) > _MAX_CLIENTS:
        raise TooLarge(f"The update has the changes of over {_MAX_CLIENTS} editors; push only your own.")
    by_client: dict[int, list[Struct]] = {}
    elements = 0
    for _ in range(client_count):
        structs = []
        for struct in decoder.read_structs():
            _check_names(struct, stories, decoder)
            if (elements := elements + (struct.kind == encoding.TYPE)) > MAX_NEW_ELEMENTS:
                raise TooLarge(
                    f"The update adds more than {MAX_NEW_ELEMENTS:,} elements; add less at a time."
                )
            structs.append(struct)
        if not structs or structs[0].client in by_client:
            raise decoder.error()
        by_client[structs[0].client] = structs[::-1]
    return by_client


def _check_names(struct: Struct, stories: Collection[str], decoder: Decoder) -> None:
    if isinstance(struct.parent, str) and struct.parent not in stories:
        raise schema_error("something outside the document's own text")
    if struct.kind == encoding.TYPE and not all(tag in NODES for tag in struct.content):
        raise schema_error("an unknown node")
    if struct.kind == encoding.FORMAT:
        key, attrs = struct.content
        if mark_name(key) not in MARKS:
            raise schema_error("an unknown mark")
        try:
            value = json.loads(attrs, parse_constant=int)
            json.dumps(value, ensure_ascii=False).encode()
        except (ValueError, RecursionError):
            raise decoder.error() from None
        if not isinstance(value, dict | None):
            raise schema_error("a mark whose attributes are not an object")


def _simulate_integration(pending: dict[int, list[Struct]], clocks: Clocks, stored: _OffsetIndex) -> None:
    """Remove structs from `pending` in dependency order, as Yjs would apply them, and advance `clocks`.

    Structs whose dependencies are missing or circular stay in `pending`.
    """
    new, progressed = UnsafeOffsets(), True
    while progressed:
        progressed = False
        for client, structs in pending.items():
            while structs and _all_exist(clocks, _dependencies(structs[-1])):
                struct, progressed = structs.pop(), True
                if struct.end <= (clock := clocks.get(client, 0)):
                    continue
                # If part of a struct is stored already, the rest follows that part.
                neighbours = [(client, clock - 1)] if struct.start < clock else [struct.left, struct.right]
                next_to_attribute = any(
                    stored.is_attribute(each) or new.is_attribute(each) for each in neighbours if each
                )
                if next_to_attribute or (struct.has_key and struct.parent):
                    if struct.kind not in (encoding.ANY, encoding.DELETED, encoding.GC):
                        raise schema_error("text, a mark or a node as an attribute's value")
                    new.add_attribute(client, clock, struct.end)
                clocks[client] = struct.end


def _dependencies(struct: Struct) -> list[ItemId]:
    others = [each for each in (struct.left, struct.right, struct.parent) if isinstance(each, tuple)]
    return [(struct.client, struct.start - 1), *others]


def _all_exist(clocks: Clocks, items: Iterable[ItemId]) -> bool:
    return all(clocks.get(client, 0) > clock for client, clock in items)


def apply_push(replica: Replica, update: bytes, author: TypingAuthor, editor: int | None = None) -> bytes:
    """Apply an update that `validate_push` accepted. If this raises, discard the replica.

    `editor` is the client id in the push's base, if it has one. Returns the update to store, which is empty
    if nothing changed.
    """
    old_maps, old_node_count = replica.document.maps, replica.document.node_count
    try:
        added, originals, removed = replica.receive(update)
        if editor is None:
            _check_without_base(_INDEXES[replica], update, added, removed)
        if replica.document.maps != old_maps:
            raise schema_error("a change to the comments or recommendations")
        changed = _check_nodes(replica.document, originals)
        if replica.document.node_count > max(old_node_count, MAX_BLOCKS):
            # A larger document could be exported, but not opened again.
            check_blocks(sum(1 for _ in replica.document.blocks()))
        if any(replica.has_bare_text(node) for node in changed if node.type != TOMBSTONE):
            raise schema_error("text that is in no paragraph")
        try:
            check_writable(changed, replica.document.definitions.new_definitions())
        except Invalid:
            raise schema_error("Word XML that is malformed") from None
    except (Invalid, TooLarge):
        raise
    except BaseException as error:
        # Attributes can hold any JSON, and a Rust panic is not an `Exception`.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise schema_error("something that cannot be read or saved") from None
        raise
    before = [*originals.values(), *removed]
    steps = correct_suggestions(replica.document, author, before, changed, replica.known_suggestions)
    repair = DocumentChange(replica.document, steps)
    replica.block_versions.editor = editor if added and not repair else None
    # The update is stored as it came. If its origins are forged, only those bytes replay to the same text.
    return added and merge_updates(update, added, *([replica.apply(repair)] if repair else []))


def _check_without_base(stored: _OffsetIndex, update: bytes, added: bytes, removed: Collection[Node]) -> None:
    """Refuse an update that Yjs alone may have merged wrongly. An editor with a base does its own merge."""
    stored.catch_up()
    history, last = stored.read_history()
    applied, intended = last if last and added else Change.decode(b""), Change.decode(update).deleted
    # Yjs deletes whatever is in a deleted element, including text that was typed there at the same time.
    for client, start, end in intended.missing(applied.deleted.ranges):
        if not all(stored.is_attribute((client, clock)) for clock in range(start, end)):
            raise _needs_base("would lose text")
    if history.crosses(applied, intended, removes_nodes=bool(removed)):
        raise _needs_base("could misplace words")


def _needs_base(outcome: str) -> Invalid:
    return Invalid(
        f"Someone else has changed this paragraph, and storing the update {outcome}. Copy your typing and "
        "reload. An editor avoids this by pushing with a base."
    )


def _check_nodes(document: EditableDocument, originals: Mapping[Node, Node]) -> list[Node]:
    """Check only what the push changed, and return the changed and the new nodes."""
    changed = []
    for node, original in originals.items():
        if document.story_of(node).attrs["id"] == DEFINITIONS:
            raise schema_error("a change to the styles or lists")
        added = [inner for child in set(node.children) - set(original.children) for inner in child.walk()]
        for each in added:
            _check_position(document, each)
        for new, old in [(node, original), *((each, Node("", {})) for each in added)]:
            _check_attrs(new.type, diff_attrs(new.attrs, old.attrs))
            _check_suggestions(set(new.suggestions) - set(old.suggestions), on_node=True)
            for span in new.spans:
                _check_span(span)
        changed += [node, *added]
    return list(dict.fromkeys(changed))


def _check_position(document: EditableDocument, node: Node) -> None:
    ancestors = list(document.ancestors(node))
    container = next(each for each in ancestors if each.type != "contentControl")
    allowed = _CHILD_TYPES.get(container.type, _BLOCK_TYPES)
    if len(ancestors) > _MAX_DEPTH:
        raise Invalid(f"The schema lets blocks nest only {_MAX_DEPTH} deep; move the inner ones out.")
    if node.type not in (*allowed, TOMBSTONE) or ancestors[0].type == "wordBlock":
        raise schema_error("a node under the wrong parent")


def _check_span(span: Span) -> None:
    if span.atom and not (
        span.atom.role in _WORD_ROLES and all(map(_is_text, (span.atom.xml, *span.atom.attached)))
    ):
        raise schema_error("an inline node that is not one of Word's")
    _check_marks(span.marks)
    _check_suggestions(span.suggestions, on_node=False)


def _check_marks(marks: Attrs) -> None:
    for key, attrs in marks.items():
        declared = MARKS.get(mark_name(key).partition(":")[0])
        if not declared or not all(name in declared.attrs and _is_text(attrs[name]) for name in attrs):
            raise schema_error("a mark with an unknown or malformed attribute")


def _check_suggestions(suggestions: Iterable[Suggestion], *, on_node: bool) -> None:
    for each in suggestions:
        texts = (each.id, each.author, each.date, each.source, each.revision_id, each.text, each.comment)
        if each.kind not in ("insert", "delete", "format") or not each.id or not all(map(_is_text, texts)):
            raise schema_error("a malformed suggestion")
        for change in (each.added, each.removed):
            _check_attrs("paragraph", change) if on_node else _check_marks(change)


def _check_attrs(node_type: str, attrs: Attrs) -> None:
    declared = NODES[node_type].attrs if node_type in NODES else ()
    if not all(name in declared and _VALIDATORS.get(name, _is_text)(attrs[name]) for name in attrs):
        raise schema_error("a node with an unknown or malformed attribute")


def _is_text(value: Any) -> bool:
    return isinstance(value, str) and not ILLEGAL_XML_CHARS.search(value)


def _between(minimum: float, maximum: float) -> Callable[[Any], bool]:
    return lambda value: type(value) in (int, float) and minimum <= value <= maximum


_VALIDATORS: dict[str, Callable[[Any], bool]] = {
    **dict.fromkeys(_LENGTH_ATTRS, _between(-1e6, 1e6)),
    "kind": ("paragraph", "heading", "blockquote", "codeBlock").__contains__,
    "level": _between(1, 9),
    "listLevel": _between(0, 99),
    "listId": lambda value: _is_text(value) or _between(0, 2**31)(value),
    "textAlign": ("left", "center", "right", "justify").__contains__,
    TOMBSTONE: lambda value: value is True,
}
