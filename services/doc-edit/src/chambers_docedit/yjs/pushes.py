"""Applies an editor's update to a replica, and checks the nodes that it changed against the schema."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from pycrdt import merge_updates

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import TOMBSTONE, DocumentChange, SetMarks
from chambers_docedit.yjs.encoding import schema_error
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.schema import MARKS, NODES, mark_name
from chambers_word.document.proposals import disturbed_suggestions
from chambers_word.document.text import with_offsets
from chambers_word.limits import MAX_BLOCKS, check_blocks
from chambers_word.markup.wml import ILLEGAL_XML_CHARS
from chambers_word.tree import DEFINITIONS, AtomRole, Attrs, Node, Span, Suggestion, diff_attrs
from chambers_word.writing.story_writer import check_writable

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


def apply_push(replica: Replica, update: bytes) -> bytes:
    """Apply an update that `validate_push` accepted. If this raises, discard the replica.

    Returns the update to store, which is empty if nothing changed.
    """
    old_maps, old_node_count = replica.document.maps, replica.document.node_count
    try:
        added, originals = replica.receive(update)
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
    repair = DocumentChange(replica.document, _remove_stray_suggestions(originals))
    # The update is stored as it came. If its origins are forged, only those bytes replay to the same text.
    return added and merge_updates(update, added, *([replica.apply(repair)] if repair else []))


def _remove_stray_suggestions(originals: Mapping[Node, Node]) -> Iterator[SetMarks]:
    """Yield the steps that remove suggestions which concurrent typing has brought back.

    Yjs stores a mark as two markers, one that turns it on and one that turns it off. Typing inside a
    suggestion adds a pair the other way round. If the suggestion is decided or withdrawn at that moment, its
    own pair goes and the typist's stays, so the mark is on from there to the end of the paragraph. Rejecting
    it would then delete the contract's own words.
    """
    known = {each for old in originals.values() for span in old.spans for each in span.suggestions}
    for block in originals:
        strays = disturbed_suggestions(block.spans) - known
        for at, span in with_offsets(block.spans):
            if not strays.isdisjoint(span.suggestions):
                kept = tuple(each for each in span.suggestions if each not in strays)
                yield SetMarks(block, at, (span._replace(suggestions=kept),))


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
    return changed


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
