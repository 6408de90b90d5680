"""The editor's schema, and how y-prosemirror encodes spans, suggestions and nodes in it.

An editor deletes the nodes and marks that its schema lacks, and strips such attributes. So whatever we write
is declared in `NODES` and `MARKS`, and a test checks the extensions in `libs/web` against them.
"""

import json
import struct
from array import array
from base64 import b64encode
from collections.abc import Mapping
from functools import lru_cache
from hashlib import sha256
from typing import Any, Literal, NamedTuple

from pycrdt import write_var_uint

from chambers_docedit.engine.model.steps import TOMBSTONE
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.tree import OBJECT_CHAR, Atom, AtomRole, Attrs, Marks, Span, Suggestion, sort_suggestions

TEXT_BLOCKS = frozenset({"paragraph", "heading", "codeBlock"})
ATOM = "wordAtom"
SEPARATOR = "seam"
"""The role of an atom that only separates two `XmlText`s, and is not part of the document."""
SUGGESTION = "diffSuggestion"
COMMENT = "comment"
NODE_SUGGESTIONS = "suggestions"
# The editor's bindings drop the marks of an inline node, so it carries them in an attribute.
_ATOM_MARKS = "marks"
_KEY_BYTES = 6

Formats = dict[str, Any]
"""The attributes of a range of `XmlText`."""


class NodeType(NamedTuple):
    attrs: tuple[str, ...]
    content: Literal["block", "inline"] | None = None
    inline: bool = False


class MarkType(NamedTuple):
    attrs: tuple[str, ...] = ()
    """In the editor's order, on which the key of an overlapping mark depends."""
    overlaps: bool = False


_COMMON_ATTRS = ("id", NODE_SUGGESTIONS, TOMBSTONE)
# Any container may hold any blocks, or none: an editor deletes one whose content breaks a stricter rule,
# which an odd file or two people's deletions could bring about.
_CONTAINER = NodeType((*_COMMON_ATTRS, "word"), "block")

NODES: Mapping[str, NodeType] = {
    "paragraph": NodeType((*_COMMON_ATTRS, *FORMAT_ATTRS, "wordMark", "wordSection"), "inline"),
    **dict.fromkeys(("table", "tableRow", "tableCell", "contentControl", "note", "textBox"), _CONTAINER),
    "wordBlock": NodeType((*_COMMON_ATTRS, "word")),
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
_NULL_ATTRS = {name: dict.fromkeys(mark.attrs) for name, mark in MARKS.items()}


def encode_formats(span: Span) -> Formats:
    formats: Formats = {}
    for name, attrs in span.marks.items():
        if name.startswith(f"{COMMENT}:"):
            formats[overlapping_key(COMMENT, attrs)] = attrs
        else:
            # A mark that lacks its nulls is written again at a keystroke, over any concurrent change to it.
            formats[name] = {**_NULL_ATTRS[name], **attrs} if _is_declared(name, attrs) else attrs
    formats.update(map(_suggestion_mark, span.suggestions))
    return formats


def decode_span(text: str, formats: Formats | None, atom: Atom | None = None) -> Span:
    marks: dict[str, Attrs] = {}
    suggestions = []
    for key, attrs in (formats or {}).items():
        name = mark_name(key)
        if name == SUGGESTION:
            suggestions.append(_decode_suggestion(attrs))
        elif attrs is not None:
            tree_key = f"{COMMENT}:{attrs.get('id')}" if name == COMMENT else key
            marks[tree_key] = _decode_mark_attrs(name, attrs)
    return Span(text, marks, sort_suggestions(suggestions) if suggestions else (), atom)


def encode_atom(span: Span, atom: Atom) -> tuple[str, dict[str, Any]]:
    marks = {_ATOM_MARKS: encode_formats(span) or None}
    if atom.role == AtomRole.FOREIGN:
        node = json.loads(atom.xml)
        return node["type"], without_nulls(node["attrs"] | marks)
    own = {"role": str(atom.role), "xml": atom.xml, "text": span.plain_text or None}
    return ATOM, without_nulls(own | {"attached": list(atom.attached) or None} | marks)


def decode_atom(name: str, attrs: dict[str, Any]) -> Span:
    formats = attrs.pop(_ATOM_MARKS, None)
    if name != ATOM:
        node = json.dumps({"type": name, "attrs": attrs}, sort_keys=True)
        text = "\n" if name == "hardBreak" else OBJECT_CHAR
        return decode_span(text, formats, Atom(AtomRole.FOREIGN, node))
    atom = Atom(attrs.get("role", AtomRole.INLINE), attrs.get("xml", ""), tuple(attrs.get("attached", ())))
    return decode_span((attrs.get("text") or OBJECT_CHAR)[0], formats, atom)


def encode_node(attrs: Attrs, suggestions: tuple[Suggestion, ...]) -> Attrs:
    if not suggestions:
        return attrs
    encoded = [
        _encode_suggestion(each, {"addedAttrs": dict(each.added), "removedAttrs": dict(each.removed)})
        for each in suggestions
    ]
    return {**attrs, NODE_SUGGESTIONS: encoded}


def decode_node(attributes: dict[str, Any]) -> tuple[Attrs, tuple[Suggestion, ...]]:
    encoded = attributes.pop(NODE_SUGGESTIONS, None)
    return without_nulls(attributes), sort_suggestions(map(_decode_suggestion, encoded)) if encoded else ()


def without_nulls(attrs: Mapping[str, Any]) -> dict[str, Any]:
    """ProseMirror represents an absent attribute as null."""
    return {name: value for name, value in attrs.items() if value is not None}


def _is_declared(name: str, attrs: Attrs) -> bool:
    return name in _NULL_ATTRS and attrs.keys() <= _NULL_ATTRS[name].keys()


def _decode_mark_attrs(name: str, attrs: Attrs) -> Attrs:
    """Another editor's mark keeps its nulls: that editor may have a default for what is absent."""
    return without_nulls(attrs) if None in attrs.values() and _is_declared(name, attrs) else attrs


# All the spans of a long insertion share one suggestion, and its key is a hash of its whole text.
@lru_cache(maxsize=256)
def _suggestion_mark(suggestion: Suggestion) -> tuple[str, Attrs]:
    change = {
        "addedMarks": _encode_marks(suggestion.added),
        "removedMarks": _encode_marks(suggestion.removed),
    }
    attrs = _encode_suggestion(suggestion, change)
    return overlapping_key(SUGGESTION, attrs), attrs


def _encode_suggestion(suggestion: Suggestion, change: Attrs) -> dict[str, Any]:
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


def _decode_suggestion(attrs: Attrs) -> Suggestion:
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
        added=change.get("addedAttrs") or _decode_marks(change.get("addedMarks", ())),
        removed=change.get("removedAttrs") or _decode_marks(change.get("removedMarks", ())),
    )


def _encode_marks(marks: Marks) -> list[Attrs]:
    return [{"type": name, "attrs": marks[name]} for name in sorted(marks)]


def _decode_marks(encoded: list[Attrs]) -> Marks:
    return {mark["type"]: _decode_mark_attrs(mark["type"], mark.get("attrs", {})) for mark in encoded}


def overlapping_key(name: str, attrs: Mapping[str, Any]) -> str:
    """Return the key under which y-prosemirror stores a mark that may overlap others of its type.

    `attrs` must be complete, and in the order of the editor's schema. pycrdt stores an object's keys in no
    order, so within an attribute both we and our editor sort them.
    """
    encoded = _encode_object({key: _encode_any(value) for key, value in attrs.items()})
    digest = sha256(_encode_object({"type": _encode_any(name), "attrs": encoded})).digest()
    folded = 0
    for start in range(0, len(digest), _KEY_BYTES):
        folded ^= int.from_bytes(digest[start : start + _KEY_BYTES], "little")
    return f"{name}--{b64encode(folded.to_bytes(_KEY_BYTES, 'little')).decode()}"


def mark_name(key: str) -> str:
    return key.partition("--")[0]


def _encode_any(value: Any) -> bytes:
    """lib0's `encodeAny`, with an object's keys sorted."""
    if isinstance(value, str):
        return b"\x77" + _encode_string(value)
    if isinstance(value, Mapping):
        return _encode_object({key: _encode_any(value[key]) for key in sorted(value)})
    if isinstance(value, list):
        return b"\x75" + write_var_uint(len(value)) + b"".join(map(_encode_any, value))
    if value is None or isinstance(value, bool):
        return {None: b"\x7e", True: b"\x78", False: b"\x79"}[value]
    return _encode_number(value)


def _encode_object(encoded: Mapping[str, bytes]) -> bytes:
    entries = [_encode_string(key) + each for key, each in encoded.items()]
    return b"\x76" + write_var_uint(len(entries)) + b"".join(entries)


def _encode_number(number: float) -> bytes:
    if abs(number) < 2**31 and number == int(number):
        rest, low = divmod(abs(int(number)), 0x40)
        first = low | (0x40 if number < 0 else 0)
        return bytes((0x7D, first | 0x80)) + write_var_uint(rest) if rest else bytes((0x7D, first))
    if array("f", [number])[0] == number:
        return b"\x7c" + struct.pack(">f", number)
    return b"\x7b" + struct.pack(">d", number)


def _encode_string(text: str) -> bytes:
    data = text.encode()
    return write_var_uint(len(data)) + data
