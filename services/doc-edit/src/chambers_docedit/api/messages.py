"""Encodes the engine's values as `DocEditService` messages, each small enough to send."""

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
from chambers_vfs.results import CHUNK_BYTES
from chambers_word.formatting.number_formats import number_format
from chambers_word.formatting.paragraphs import compute_style
from chambers_word.tree import BODY

M = TypeVar("M", bound=Message)

_MESSAGE_BYTES = 2**20
# The attributes that determine a paragraph's computed style.
_STYLE_ATTRS = ("styleId", "listId", "listLevel", "wordMark")
_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


def encode_blocks(document: EditableDocument) -> Iterator[pb.Block]:
    return (pb.Block(**vars(each)) for each in map_blocks(document, document.blocks()))


def encode_suggestions(document: EditableDocument) -> Iterator[pb.Suggestion]:
    for fields in map(asdict, list_cards(document)):
        if recommendation := fields["recommendation"]:
            accept = recommendation["decision"] == "accept"
            recommendation["decision"] = pb.DECISION_ACCEPT if accept else pb.DECISION_REJECT
        yield pb.Suggestion(**fields)


def encode_threads(document: EditableDocument) -> Iterator[pb.Thread]:
    for block, threads in document.threads.items():
        for thread_id, quote, resolved, comments in threads:
            yield pb.Thread(
                id=thread_id,
                block_id=document.id_of(block),
                quote=quote,
                resolved=resolved,
                comments=[pb.Comment(**each._asdict()) for each in comments],
            )


def encode_comparison(first: File, comparison: Comparison) -> Iterator[pb.CompareResponse]:
    yield pb.CompareResponse(name=first.name, media_type=first.media_type, not_shown=comparison.not_shown)
    for batch in split_batches(map(_encode_difference, comparison.changes)):
        yield pb.CompareResponse(changes=batch)
    for batch in split_batches(map(_encode_difference, comparison.untracked)):
        yield pb.CompareResponse(untracked=batch)
    for chunk in split_chunks(comparison.redline):
        yield pb.CompareResponse(data=chunk)


def split_chunks(data: bytes) -> Iterator[bytes]:
    """Yield at least one chunk, even if the data is empty."""
    return (data[start : start + CHUNK_BYTES] for start in range(0, len(data) or 1, CHUNK_BYTES))


def encode_watch_update(key: DocumentKey, latest: WatchUpdate) -> Iterator[pb.WatchResponse]:
    chunks = split_chunks(latest.update)
    last = next(chunks)
    for chunk in chunks:
        yield pb.WatchResponse(update=last, continues=True)
        last = chunk
    yield pb.WatchResponse(
        update=last,
        content_version_id=key.version_id(latest.version),
        state_vector=latest.state_vector,
        present=[pb.Present(**each._asdict()) for each in latest.present],
    )


def split_batches(items: Iterable[M]) -> Iterator[list[M]]:
    batch: list[M] = []
    size = 0
    for item in items:
        if batch and size + item.ByteSize() > _MESSAGE_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(item)
        size += item.ByteSize()
    yield batch


def _encode_difference(difference: Difference) -> pb.Difference:
    return pb.Difference(
        where=difference.where,
        original_text=difference.original_text,
        suggested_text=difference.suggested_text,
        description=difference.description,
    )


def encode_layout(document: EditableDocument) -> Iterator[pb.LaidOut]:
    """Yield what an editor cannot find in its Yjs document: labels and inherited formatting."""
    styles: dict[tuple[object, ...], pb.Look] = {}
    for block in document.blocks():
        key = tuple(map(block.attrs.get, _STYLE_ATTRS))
        if key not in styles:
            paragraph, text, label = compute_style(block.attrs, document.definitions)
            styles[key] = pb.Look(
                **paragraph, text=pb.Lettering(**text._asdict()), label=pb.Lettering(**label._asdict())
            )
        short_label, full_label, _ = document.labels.get(block, ("", "", False))
        yield pb.LaidOut(id=document.id_of(block), label=short_label, full_label=full_label, look=styles[key])
    counts: Counter[str] = Counter()
    for block in document.stories[BODY].blocks():
        for note in (each for span in block.spans if span.atom for each in span.atom.attached):
            if (kind := note.partition("-")[0]) in _NOTE_FORMATS:
                counts[kind] += 1
                yield pb.LaidOut(id=note, label=number_format(_NOTE_FORMATS[kind])(counts[kind]))
