"""The request and the results of `search`, for adapters and for the gateway's client."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from pydantic import BaseModel, Field, SkipValidation

from chambers.adapter.v1 import adapter_pb2
from chambers.vfs.v1 import search_pb2
from chambers_core.errors import Invalid, TooLarge
from chambers_core.passages import Passage
from chambers_core.words import check_query_length
from chambers_vfs.paths import Path
from chambers_vfs.results import passages_from_proto, passages_to_proto

DEFAULT_LIMIT = 10
MAX_LIMIT = 100
MAX_PATHS = 100
MAX_UNSEARCHABLE = 1000


def check_search(query: str, paths: Sequence[str], limit: int) -> None:
    if not query.strip():
        raise Invalid("The query is empty; give some words to search for.")
    check_query_length(query)
    if not paths:
        raise Invalid("The search names no path; give a root such as files://<matter>, a folder or an item.")
    if len(paths) > MAX_PATHS:
        raise TooLarge(f"The search names more than {MAX_PATHS} paths; name their folder or root instead.")
    if not 1 <= limit <= MAX_LIMIT:
        raise Invalid(f"The limit is out of range; ask for 1 to {MAX_LIMIT} passages.")


@dataclass(frozen=True)
class SearchQuery:
    """What one adapter is asked to search for, and where."""

    text: str
    paths: tuple[Path, ...]
    """Roots, folders or items, each at or under the call's path."""
    limit: int = DEFAULT_LIMIT
    items_only: bool = False
    """The caller may not list. Search only the items at exactly these paths, and refuse a folder."""
    excluded: frozenset[Path] = frozenset()
    """Inbox files that the caller may no longer see. The items above and under them are left out too."""

    def excludes(self, item: Path) -> bool:
        return any(each.covers(item) or item.covers(each) for each in self.excluded)

    def includes(self, item: Path) -> bool:
        """Whether to search the item, in a namespace where an item's path begins with its folder's."""
        is_named = item in self.paths if self.items_only else any(each.covers(item) for each in self.paths)
        return is_named and not self.excludes(item)

    def to_proto(self) -> adapter_pb2.SearchRequest:
        return adapter_pb2.SearchRequest(
            query=self.text,
            paths=map(str, self.paths),
            limit=self.limit,
            items_only=self.items_only,
            excluded=map(str, self.excluded),
        )

    @classmethod
    def from_proto(cls, message: adapter_pb2.SearchRequest) -> Self:
        check_search(message.query, message.paths, message.limit)
        paths, excluded = tuple(map(Path.parse, message.paths)), frozenset(map(Path.parse, message.excluded))
        return cls(message.query, paths, message.limit, message.items_only, excluded)


class SearchHit(BaseModel, frozen=True, extra="forbid"):
    """A clause or a few sentences of one item."""

    path: Path
    title: str
    anchor: str = ""
    label: str = ""
    text: str
    recognised: bool = Field(default=False, exclude_if=lambda recognised: not recognised)
    """Some of the text was recognised from a scan."""
    score: float = Field(ge=0, le=1, exclude=True)
    """How well it matches. The passages of several roots are merged by this."""
    content: SkipValidation[Sequence[Passage] | None] = Field(default=None, exclude=True)
    """The content of `text`, against which citations are checked. If None, all of `text` is one passage."""
    before: SkipValidation[Sequence[Passage]] = Field(default=(), exclude=True)
    """With `after`, the text around `content`, for recognising an agent's sentence that the passage cuts."""
    after: SkipValidation[Sequence[Passage]] = Field(default=(), exclude=True)

    def to_proto(self) -> search_pb2.SearchHit:
        return search_pb2.SearchHit(
            **self.model_dump(mode="json"),
            score=self.score,
            content=None if self.content is None else passages_to_proto(self.content),
            before=passages_to_proto(self.before).items,
            after=passages_to_proto(self.after).items,
        )

    @classmethod
    def from_proto(cls, message: search_pb2.SearchHit) -> Self:
        fields: dict[str, Any] = {name: getattr(message, name) for name in cls.model_fields}
        fields["content"] = (
            passages_from_proto(message.content.items) if message.HasField("content") else None
        )
        fields["before"], fields["after"] = map(passages_from_proto, (message.before, message.after))
        return cls(**fields)


class UnsearchableItem(BaseModel, frozen=True, extra="forbid"):
    path: Path
    reason: str


class SearchResults(BaseModel, frozen=True, extra="forbid"):
    passages: list[SearchHit]
    """Best first."""
    more: bool = False
    """The list was cut short."""
    pending: int = 0
    """How many items are not yet fully indexed."""
    unsearchable: list[UnsearchableItem] = []
    """The items that have no text."""
    notices: list[str] = Field(default=[], exclude_if=lambda notices: not notices)
    """What the person should know about the search itself, such as that it went by words alone."""

    @classmethod
    def merge(cls, several: Sequence[Self], limit: int) -> Self:
        """One ranking. Passages with the same score keep their order."""
        passages = sorted((hit for each in several for hit in each.passages), key=lambda hit: -hit.score)
        return cls(
            passages=passages[:limit],
            more=len(passages) > limit or any(each.more for each in several),
            pending=sum(each.pending for each in several),
            unsearchable=[item for each in several for item in each.unsearchable],
            notices=list(dict.fromkeys(notice for each in several for notice in each.notices)),
        )

    def to_proto(self) -> search_pb2.SearchResponse:
        unnamed = len(self.unsearchable) - MAX_UNSEARCHABLE
        return search_pb2.SearchResponse(
            passages=[each.to_proto() for each in self.passages],
            more=self.more,
            pending=self.pending,
            unsearchable=[
                search_pb2.UnsearchableItem(path=str(each.path), reason=each.reason)
                for each in self.unsearchable[:MAX_UNSEARCHABLE]
            ],
            notices=self.notices + [f"{unnamed:,} more items have no text to search."] * (unnamed > 0),
        )

    @classmethod
    def from_proto(cls, message: search_pb2.SearchResponse) -> Self:
        return cls(
            passages=[SearchHit.from_proto(each) for each in message.passages],
            more=message.more,
            pending=message.pending,
            unsearchable=[
                UnsearchableItem(path=Path.parse(each.path), reason=each.reason)
                for each in message.unsearchable
            ],
            notices=list(message.notices),
        )
