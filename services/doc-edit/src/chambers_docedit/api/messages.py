"""The engine's values as `DocEditService` sends them, in messages that fit."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import TypeVar

from google.protobuf.message import Message

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_docedit.api.watchers import WatchUpdate
from chambers_docedit.engine.compare.comparison import Comparison, Difference
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.review.cards import list_cards
from chambers_docedit.engine.views.block_map import map_blocks
from chambers_docedit.storage.keys import DocumentKey
from chambers_vfs.kit import File
from chambers_vfs.results import PIECE_BYTES
from chambers_word.formatting.computed_style import compute_style
from chambers_word.formatting.number_formats import number_format
from chambers_word.tree import BODY

M = TypeVar("M", bound=Message)

_MESSAGE_BYTES = 2**20


def blocks(document: EditableDocument) -> Iterator[pb.Block]:
    return (pb.Block(**vars(each)) for each in map_blocks(document, document.blocks()))


def suggestions(document: EditableDocument) -> Iterator[pb.Suggestion]:
    for fields in map(asdict, list_cards(document)):
        if advice := fields["recommendation"]:
            advice["decision"] = pb.DECISION_ACCEPT if advice["decision"] == "accept" else pb.DECISION_REJECT
        yield pb.Suggestion(**fields)


def threads(document: EditableDocument) -> Iterator[pb.Thread]:
    for block, beside in document.threads.items():
        for thread_id, quote, resolved, comments in beside:
            yield pb.Thread(
                id=thread_id,
                block_id=document.id_of(block),
                quote=quote,
                resolved=resolved,
                comments=[pb.Comment(**each._asdict()) for each in comments],
            )


def comparison(first: File, found: Comparison) -> Iterator[pb.CompareResponse]:
    yield pb.CompareResponse(name=first.name, media_type=first.media_type, not_shown=found.not_shown)
    for some in in_messages(map(_difference, found.changes)):
        yield pb.CompareResponse(changes=some)
    for some in in_messages(map(_difference, found.untracked)):
        yield pb.CompareResponse(untracked=some)
    for piece in pieces(found.redline):
        yield pb.CompareResponse(data=piece)


def pieces(data: bytes) -> Iterator[bytes]:
    """At least one."""
    return (data[start : start + PIECE_BYTES] for start in range(0, len(data) or 1, PIECE_BYTES))


def news(key: DocumentKey, latest: WatchUpdate) -> Iterator[pb.WatchResponse]:
    last = next(later := pieces(latest.update))
    for piece in later:
        yield pb.WatchResponse(update=last, continues=True)
        last = piece
    yield pb.WatchResponse(
        update=last,
        content_version_id=key.version_id(latest.version),
        state_vector=latest.state_vector,
        present=[pb.Present(**each._asdict()) for each in latest.present],
    )


def in_messages(items: Iterable[M]) -> Iterator[list[M]]:
    some: list[M] = []
    size = 0
    for item in items:
        if some and size + item.ByteSize() > _MESSAGE_BYTES:
            yield some
            some, size = [], 0
        some.append(item)
        size += item.ByteSize()
    yield some


def _difference(found: Difference) -> pb.Difference:
    return pb.Difference(
        where=found.where,
        original_text=found.original_text,
        suggested_text=found.suggested_text,
        description=found.description,
    )


_DECIDING = ("styleId", "listId", "listLevel", "wordMark")
_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


def laid_out(document: EditableDocument) -> Iterator[pb.LaidOut]:
    looks: dict[tuple[object, ...], pb.Look] = {}
    for block in document.blocks():
        key = tuple(map(block.attrs.get, _DECIDING))
        if key not in looks:
            shape, text, label = compute_style(block.attrs, document.definitions)
            looks[key] = pb.Look(
                **shape, text=pb.Lettering(**text._asdict()), label=pb.Lettering(**label._asdict())
            )
        printed, cited, _ = document.labels.get(block, ("", "", False))
        yield pb.LaidOut(id=document.id_of(block), label=printed, full_label=cited, look=looks[key])
    counts: Counter[str] = Counter()
    for block in document.stories[BODY].blocks():
        for note in (each for span in block.spans if span.atom for each in span.atom.attached):
            if (kind := note.partition("-")[0]) in _NOTE_FORMATS:
                counts[kind] += 1
                yield pb.LaidOut(id=note, label=number_format(_NOTE_FORMATS[kind])(counts[kind]))
