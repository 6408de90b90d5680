"""The editor's schema, and how spans, suggestions and nodes are spelt in it, as y-prosemirror keeps them.

An editor deletes the nodes and marks that its schema lacks, and strips such attributes. So whatever we write
is declared in `NODES` and `MARKS`, and a test holds the extensions in `libs/web` to them.
"""

import json
import struct
from array import array
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from chambers_docedit.engine.model.steps import TOMBSTONE, MapName
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.tree import OBJECT_CHAR, Atom, AtomRole, Attrs, Marks, Span, Suggestion
from chambers_word.tree import sort_suggestions as in_order

TEXT_BLOCKS = frozenset({"paragraph", "heading", "codeBlock"})
ATOM = "wordAtom"
SEAM = "seam"
"""The role of an atom that only keeps two `XmlText`s apart, and is no part of the document."""
SUGGESTION = "diffSuggestion"
COMMENT = "comment"
COMMENTS: MapName = "comments"
RECOMMENDATIONS: MapName = "recommendations"
NODE_SUGGESTIONS = "suggestions"
# The editor's bindings drop the marks of an inline node, so it carries them in an attribute.
_ATOM_MARKS = "marks"

Formats = dict[str, Any]
"""The attributes of a stretch of `XmlText`."""


class NodeType(NamedTuple):
    attrs: tuple[str, ...]
    holds: Literal["block", "inline"] | None = None
    inline: bool = False


class MarkType(NamedTuple):
    attrs: tuple[str, ...] = ()
    """In the editor's order, on which the key of an overlapping mark depends."""
    overlaps: bool = False


_EVERY_BLOCK = ("id", NODE_SUGGESTIONS, TOMBSTONE)
# Any container may hold any blocks, or none: an editor deletes one whose content breaks a stricter rule,
# which an odd file or two people's deletions could bring about.
_CONTAINER = NodeType((*_EVERY_BLOCK, "word"), "block")

NODES: Mapping[str, NodeType] = {
    "paragraph": NodeType((*_EVERY_BLOCK, *FORMAT_ATTRS, "wordMark", "wordSection"), "inline"),
    **dict.fromkeys(("table", "tableRow", "tableCell", "contentControl", "note", "textBox"), _CONTAINER),
    "wordBlock": NodeType((*_EVERY_BLOCK, "word")),
    ATOM: NodeType(("role", "xml", "text", "attached", _ATOM_MARKS), inline=True),
}
MARKS: Mapping[str, MarkType] = {
    **dict.fromkeys(("bold", "italic", "underline", "strike", "subscript", "superscript"), MarkType()),
    "code": MarkType(),
    "textStyle": MarkType(("fontFamily", "fontSize", "color")),
    "highlight": MarkType(("color",)),
    "link": MarkType(("href", "target", "word")),
    "word": MarkType(("xml",)),
    COMMENT: MarkType(("id",), overlaps=True),
    SUGGESTION: MarkType(
        (
            "id", "revisionId", "kind", "originalText", "suggestedText",
            "author", "source", "date", "formatChange", "comment",
        ),
        overlaps=True,
    ),
}  # fmt: skip
_UNSET = {name: dict.fromkeys(mark.attrs) for name, mark in MARKS.items()}


def formats_of(span: Span) -> Formats:
    formats: Formats = {}
    for name, attrs in span.marks.items():
        if name.startswith(f"{COMMENT}:"):
            formats[overlapping_key(COMMENT, attrs)] = attrs
        else:
            # A mark that lacks its nulls is written again at a keystroke, over any concurrent change to it.
            formats[name] = {**_UNSET[name], **attrs} if _is_declared(name, attrs) else attrs
    formats.update(map(_suggestion_mark, span.suggestions))
    return formats


def span_of(text: str, formats: Formats | None, atom: Atom | None = None) -> Span:
    marks: dict[str, Attrs] = {}
    suggestions = []
    for key, attrs in (formats or {}).items():
        name = mark_name(key)
        if name == SUGGESTION:
            suggestions.append(_suggestion(attrs))
        elif attrs is not None:
            marks[f"{COMMENT}:{attrs.get('id')}" if name == COMMENT else key] = _mark_attrs(name, attrs)
    return Span(text, marks, in_order(suggestions) if suggestions else (), atom)


def inline_node_of(span: Span, atom: Atom) -> tuple[str, dict[str, Any]]:
    marks = {_ATOM_MARKS: formats_of(span) or None}
    if atom.role == AtomRole.FOREIGN:
        node = json.loads(atom.xml)
        return node["type"], stated(node["attrs"] | marks)
    own = {"role": str(atom.role), "xml": atom.xml, "text": span.plain_text or None}
    return ATOM, stated(own | {"attached": list(atom.attached) or None} | marks)


def atom_of(name: str, attrs: dict[str, Any]) -> Span:
    formats = attrs.pop(_ATOM_MARKS, None)
    if name != ATOM:
        node = json.dumps({"type": name, "attrs": attrs}, sort_keys=True)
        return span_of("\n" if name == "hardBreak" else OBJECT_CHAR, formats, Atom(AtomRole.FOREIGN, node))
    atom = Atom(attrs.get("role", AtomRole.INLINE), attrs.get("xml", ""), tuple(attrs.get("attached", ())))
    return span_of((attrs.get("text") or OBJECT_CHAR)[0], formats, atom)


def node_attributes(attrs: Attrs, suggestions: tuple[Suggestion, ...]) -> Attrs:
    if not suggestions:
        return attrs
    spelt = [
        _spelt(each, {"addedAttrs": dict(each.added), "removedAttrs": dict(each.removed)})
        for each in suggestions
    ]
    return {**attrs, NODE_SUGGESTIONS: spelt}


def node_state(attributes: dict[str, Any]) -> tuple[Attrs, tuple[Suggestion, ...]]:
    suggestions = attributes.pop(NODE_SUGGESTIONS, None)
    return stated(attributes), in_order(map(_suggestion, suggestions)) if suggestions else ()


def stated(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """ProseMirror spells an absent attribute as null."""
    return {name: value for name, value in attrs.items() if value is not None}


def _is_declared(name: str, attrs: Attrs) -> bool:
    return name in _UNSET and attrs.keys() <= _UNSET[name].keys()


def _mark_attrs(name: str, attrs: Attrs) -> Attrs:
    """Another editor's mark keeps its nulls: that editor may have a default for what is absent."""
    return stated(attrs) if _is_declared(name, attrs) else attrs


@lru_cache(maxsize=256)
def _suggestion_mark(suggestion: Suggestion) -> tuple[str, Attrs]:
    change = {"addedMarks": _mark_list(suggestion.added), "removedMarks": _mark_list(suggestion.removed)}
    attrs = _spelt(suggestion, change)
    return overlapping_key(SUGGESTION, attrs), attrs


def _spelt(suggestion: Suggestion, change: Attrs) -> dict[str, Any]:
    return {
        "id": suggestion.id,
        "revisionId": suggestion.revision_id,
        "kind": suggestion.kind,
        "originalText": "" if suggestion.kind == "insert" else suggestion.text,
        "suggestedText": "" if suggestion.kind == "delete" else suggestion.text,
        "author": suggestion.author,
        "source": str(suggestion.source),
        "date": suggestion.date,
        "formatChange": change if suggestion.kind == "format" else None,
        "comment": suggestion.comment,
    }


def _suggestion(attrs: Attrs) -> Suggestion:
    change = attrs.get("formatChange") or {}
    return Suggestion(
        id=attrs.get("id") or "",
        kind=attrs.get("kind") or "insert",
        author=attrs.get("author") or "",
        date=attrs.get("date") or "",
        source=attrs.get("source") or "",
        revision_id=attrs.get("revisionId") or "",
        text=attrs.get("originalText") or attrs.get("suggestedText") or "",
        comment=attrs.get("comment") or "",
        added=change.get("addedAttrs") or _marks(change.get("addedMarks", ())),
        removed=change.get("removedAttrs") or _marks(change.get("removedMarks", ())),
    )


def _mark_list(marks: Marks) -> list[Attrs]:
    return [{"type": name, "attrs": marks[name]} for name in sorted(marks)]


def _marks(listed: list[Attrs]) -> Marks:
    return {mark["type"]: _mark_attrs(mark["type"], mark.get("attrs", {})) for mark in listed}


_KEY_BYTES = 6


def overlapping_key(name: str, attrs: Mapping[str, Any]) -> str:
    """`attrs` must be complete, and in the order of the editor's schema.

    pycrdt stores an object's keys in no order, so within an attribute both we and our editor sort them.
    """
    in_order = _object({key: _encoded(value) for key, value in attrs.items()})
    digest = sha256(_object({"type": _encoded(name), "attrs": in_order})).digest()
    folded = 0
    for start in range(0, len(digest), _KEY_BYTES):
        folded ^= int.from_bytes(digest[start : start + _KEY_BYTES], "little")
    return f"{name}--{b64encode(folded.to_bytes(_KEY_BYTES, 'little')).decode()}"


def mark_name(key: str) -> str:
    return key.partition("--")[0]


def _encoded(value: Any) -> bytes:
    """lib0's `encodeAny`, with an object's keys sorted."""
    if isinstance(value, str):
        return b"\x77" + _text(value)
    if isinstance(value, Mapping):
        return _object({key: _encoded(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return b"\x75" + _count(len(value)) + b"".join(map(_encoded, value))
    if value is None or isinstance(value, bool):
        return {None: b"\x7e", True: b"\x78", False: b"\x79"}[value]
    return _number(value)


def _object(encoded: Mapping[str, bytes]) -> bytes:
    return b"\x76" + _count(len(encoded)) + b"".join([_text(key) + each for key, each in encoded.items()])


def _number(number: float) -> bytes:
    if abs(number) < 2**31 and number == int(number):
        rest, low = divmod(abs(int(number)), 0x40)
        first = low | (0x40 if number < 0 else 0)
        return bytes((0x7D, first | 0x80)) + _count(rest) if rest else bytes((0x7D, first))
    if array("f", [number])[0] == number:
        return b"\x7c" + struct.pack(">f", number)
    return b"\x7b" + struct.pack(">d", number)


def _text(text: str) -> bytes:
    data = text.encode()
    return _count(len(data)) + data


def _count(number: int) -> bytes:
    return bytes((number,)) if number < 0x80 else bytes((number & 0x7F | 0x80,)) + _count(number >> 7)
