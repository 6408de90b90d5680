"""The results of the ops. An adapter returns these types, and so does the gateway's client."""

import json
from collections.abc import AsyncIterator, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, SkipValidation

from chambers.vfs.v1 import verbs_pb2
from chambers_core.errors import TooLarge
from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, rendered, without_markup
from chambers_vfs.bodies import dump_json_object, dump_reply, load_json_object
from chambers_vfs.limits import MAX_FILE_BYTES
from chambers_vfs.paths import Path

CHUNK_BYTES = 2 * 2**20

_STATES = {
    verbs_pb2.SPAN_STATE_LIVE: SpanState.LIVE,
    verbs_pb2.SPAN_STATE_RAISED: SpanState.RAISED,
    verbs_pb2.SPAN_STATE_RECOGNISED: SpanState.RECOGNISED,
    verbs_pb2.SPAN_STATE_UNCERTAIN: SpanState.UNCERTAIN,
    verbs_pb2.SPAN_STATE_DELETED: SpanState.DELETED,
    verbs_pb2.SPAN_STATE_STRUCK: SpanState.STRUCK,
    verbs_pb2.SPAN_STATE_HIDDEN: SpanState.HIDDEN,
    verbs_pb2.SPAN_STATE_MARKER: SpanState.MARKER,
}
_KINDS = {
    verbs_pb2.AUTHOR_KIND_UNSPECIFIED: AuthorKind.UNKNOWN,
    verbs_pb2.AUTHOR_KIND_PERSON: AuthorKind.PERSON,
    verbs_pb2.AUTHOR_KIND_AGENT: AuthorKind.AGENT,
}
_STATE_NUMBERS = {state: number for number, state in _STATES.items()}
_KIND_NUMBERS = {kind: number for number, kind in _KINDS.items()}


def check_delivered_size(size: int) -> None:
    """Limit the total size of the files that the gateway relays between adapters for one call."""
    if size > MAX_FILE_BYTES:
        raise TooLarge(
            f"The files that the body names come to more than {MAX_FILE_BYTES // 2**20} MB; name fewer."
        )


class _ResultModel(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class Image(_ResultModel):
    """A picture for a model."""

    media_type: str
    data: bytes = Field(repr=False)


class Page(_ResultModel):
    """One page of content, as text for a model."""

    text: str
    version: str = ""
    next_page_token: str = ""
    images: tuple[Image, ...] = ()
    """Pictures that go to the model after the text, such as the pages of a scan."""
    passages: SkipValidation[Sequence[Passage] | None] = None
    """The content of `text`, against which citations are checked. If None, all of `text` is one passage."""

    @classmethod
    def of(
        cls,
        passages: Sequence[Passage],
        *,
        version: str = "",
        next_page_token: str = "",
        images: tuple[Image, ...] = (),
    ) -> Self:
        """Build a page whose `text` is all the spans joined, including their markup."""
        return cls(
            text=rendered(passages),
            passages=list(without_markup(passages)),
            version=version,
            next_page_token=next_page_token,
            images=images,
        )

    def to_proto(self) -> verbs_pb2.ReadResponse:
        images = [verbs_pb2.Image(media_type=image.media_type, data=image.data) for image in self.images]
        return verbs_pb2.ReadResponse(
            text=self.text,
            version=self.version,
            next_page_token=self.next_page_token,
            images=images,
            passages=None if self.passages is None else passages_to_proto(self.passages),
        )

    @classmethod
    def from_proto(cls, message: verbs_pb2.ReadResponse) -> Self:
        return cls(
            text=message.text,
            version=message.version,
            next_page_token=message.next_page_token,
            images=tuple(Image(media_type=image.media_type, data=image.data) for image in message.images),
            passages=passages_from_proto(message.passages.items) if message.HasField("passages") else None,
        )


def passages_to_proto(passages: Iterable[Passage]) -> verbs_pb2.PassageList:
    message = verbs_pb2.PassageList()
    for spans, anchor, label, continues in without_markup(passages):
        add = message.items.add(anchor=anchor, label=label, continues=continues).spans.add
        for text, state, author, kind in spans:
            add(text=text, state=_STATE_NUMBERS[state], author=author, author_kind=_KIND_NUMBERS[kind])
    return message


def passages_from_proto(messages: Iterable[verbs_pb2.Passage]) -> list[Passage]:
    return list(map(_passage_from_proto, messages))


def _passage_from_proto(message: verbs_pb2.Passage) -> Passage:
    spans = [
        PassageSpan(
            each.text,
            _STATES.get(each.state, SpanState.MARKER),
            each.author,
            _KINDS.get(each.author_kind, AuthorKind.UNKNOWN),
        )
        for each in message.spans
    ]
    return Passage(tuple(spans), message.anchor, message.label, message.continues)


class Entry(_ResultModel):
    """The metadata of one item, without its content."""

    path: Path
    title: str
    version: str = ""
    details: dict[str, Any] = {}

    def to_proto(self) -> verbs_pb2.Entry:
        return verbs_pb2.Entry(
            path=str(self.path),
            title=self.title,
            version=self.version,
            details_json=dump_json_object(self.details),
        )

    @classmethod
    def from_proto(cls, message: verbs_pb2.Entry) -> Self:
        details = load_json_object(message.details_json)
        return cls(
            path=Path.parse(message.path), title=message.title, version=message.version, details=details
        )


class Listing(_ResultModel):
    entries: list[Entry]
    next_page_token: str = ""

    def to_proto(self) -> verbs_pb2.ListResponse:
        entries = [entry.to_proto() for entry in self.entries]
        return verbs_pb2.ListResponse(entries=entries, next_page_token=self.next_page_token)

    @classmethod
    def from_proto(cls, message: verbs_pb2.ListResponse) -> Self:
        entries = [Entry.from_proto(entry) for entry in message.entries]
        return cls(entries=entries, next_page_token=message.next_page_token)


class Created(_ResultModel):
    """The result of a create, an upload or a load."""

    path: Path
    id: str
    details: dict[str, Any] = {}

    def to_proto(self) -> verbs_pb2.Created:
        return verbs_pb2.Created(path=str(self.path), id=self.id, details_json=dump_reply(self.details))

    @classmethod
    def from_proto(cls, message: verbs_pb2.Created) -> Self:
        return cls(
            path=Path.parse(message.path), id=message.id, details=load_json_object(message.details_json)
        )


@dataclass(frozen=True)
class File:
    """A download that is held in memory."""

    name: str
    media_type: str
    content: bytes = field(repr=False)

    @classmethod
    def of_json(cls, name: str, value: object) -> Self:
        """A value that JSON cannot represent, such as a date, is written as its `str`."""
        text = json.dumps(value, ensure_ascii=False, indent=2, default=str)
        return cls(name, "application/json", f"{text}\n".encode())

    @property
    def size(self) -> int:
        return len(self.content)

    @property
    async def pieces(self) -> AsyncIterator[bytes]:
        for start in range(0, self.size, CHUNK_BYTES):
            yield self.content[start : start + CHUNK_BYTES]


@dataclass(frozen=True)
class FileStream:
    """A download that is never held in memory whole."""

    name: str
    media_type: str
    size: int
    pieces: AsyncIterator[bytes]
    """The content, in chunks of at most `CHUNK_BYTES`."""
