"""Finds a table's sources and checks its rows, through the gateway and as the caller."""

import asyncio
import math
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import compress, pairwise

from pydantic_core import from_json

from chambers_core.errors import (
    ChambersError,
    Denied,
    DeniedForNow,
    Invalid,
    NotFound,
    TooLarge,
    Unauthenticated,
    Unavailable,
)
from chambers_core.passages import SpanState
from chambers_runtime.framework.tools import ToolCall
from chambers_runtime.runs.state import Veto
from chambers_runtime.tables.model import MAX_ROWS, ReviewRow, one_line
from chambers_vfs.client import Vfs
from chambers_vfs.namespaces import TABLES
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.results import Entry, Page

_CHECKS_AT_ONCE = 16
# Listing this many items costs about half as much as one `stat`.
_LISTED_PER_ROW = 5


async def find_sources(vfs: Vfs, matter: str, paths: Iterable[str]) -> dict[str, str]:
    """Returns the title of each item at or under the paths, by its own path."""
    titles: dict[str, str] = {}
    for path in map(Path.parse, paths):
        if path.scope_ref != matter or path.namespace == TABLES:
            raise Invalid(
                f"A source must be among the matter's own items; give a path like files://{matter}."
            )
        is_empty = True
        async for entry in _list_items(vfs, path):
            titles[str(entry.path)], is_empty = _to_title(entry.title, entry.details), False
            if len(titles) > MAX_ROWS:
                raise TooLarge(f"A table has at most {MAX_ROWS:,} rows; make one for each folder.")
        if is_empty:
            raise NotFound(
                f"One of the sources in {path.namespace} is empty or does not exist; list it to check."
            )
    return titles


async def list_roots(
    vfs: Vfs, sources: Collection[str], limit: float = math.inf
) -> tuple[dict[str, Entry], Counter[Path]]:
    """Lists up to `limit` items of each root that has one of these sources and may be listed.

    Returns the sources' entries, and how many other items each root has.
    """
    listed, others = dict[str, Entry](), Counter[Path]()
    for root in dict.fromkeys(Path.parse(source).root for source in sorted(sources)):
        seen = 0
        try:
            async for entry in _list_items(vfs, root):
                if (path := str(entry.path)) in sources:
                    listed[path] = entry
                else:
                    others[root] += 1
                if (seen := seen + 1) >= limit:
                    break
        except DeniedForNow:
            raise
        except Denied:
            continue
    return listed, others


def _to_title(name: str, details: Mapping[str, object]) -> str:
    return one_line(f"{folder}/{name}" if (folder := details.get("folder")) else name)


def parse_facts(first: Page) -> dict[str, object]:
    """The read of a file begins with a line of JSON, which says whether any of its text is missing."""
    if first.passages and first.passages[0].spans[0].state is SpanState.MARKER:
        with suppress(ValueError):
            if isinstance(facts := from_json(first.text.partition("\n")[0]), dict):
                return facts
    return {}


def get_text_version(version: str, facts: Mapping[str, object]) -> str:
    """A file's own version changes when it is renamed, which makes no cell stale."""
    return str(facts.get("text_version", version))


async def _list_items(vfs: Vfs, path: Path) -> AsyncIterator[Entry]:
    if path.rest and (item := await _find_item(vfs, path)):
        yield item
        # An email's own text leaves out its attachments, so each gets a row, as it does in a folder.
        match item.details.get("attachments"):
            case [{"path": str()}, *_] as attachments:
                for each in attachments:
                    async for entry in _list_items(vfs, path / each["path"].rpartition("/")[2]):
                        yield entry
        return
    token: str | None = ""
    while token is not None:
        try:
            listing = await vfs.list(path, page_token=token)
        except (Invalid, NotFound):
            # The path is no folder either, and may have been meant for an item.
            if token or not path.rest:
                raise
            return
        for entry in listing.entries:
            yield entry
        token = listing.next_page_token or None


async def _find_item(vfs: Vfs, path: Path) -> Entry | None:
    with suppress(NotFound):
        # Not every namespace has `stat`. If access is denied, the read says so.
        with suppress(Denied):
            return await vfs.stat(path)
        await vfs.read(path)
        return Entry(path=path, title=path.rest[-1])
    return None


async def is_deleted(vfs: Vfs, source: str) -> bool:
    try:
        await vfs.read(source)
    except (Unavailable, Unauthenticated):
        raise
    except ChambersError as error:
        return isinstance(error, NotFound)
    return False


@dataclass(frozen=True)
class RowChecker:
    """Finds the rows whose sources one caller may read, and updates their `source_version` and titles.

    It makes a real read, since an adapter may refuse an item that the gateway allows. Once the gateway has
    allowed a read in a namespace, a listing or a `stat` will do, if the adapter's entry has `may_read`.
    """

    vfs: Vfs
    vetoes: Sequence[Veto] = ()
    """The calling agent's hooks, which see each source as a `read`."""
    _uses_stat: dict[str, bool] = field(default_factory=dict)
    """Has each namespace in which a read has been allowed."""

    async def find_veto(self, source: str) -> str | None:
        """Returns the reason, if a hook refuses a read of this source."""
        try:
            for veto in self.vetoes:
                await veto(ToolCall(source, Op.READ.value, {"path": source}))
        except DeniedForNow:
            raise
        except Denied as error:
            return error.message
        return None

    async def filter(self, rows: Sequence[ReviewRow]) -> list[ReviewRow]:
        return [row async for batch in self.filter_batches(rows) for row in batch]

    async def filter_batches(
        self, rows: Sequence[ReviewRow], listed: Mapping[str, Entry] | None = None
    ) -> AsyncGenerator[list[ReviewRow], None]:
        """The first row goes alone, so that the others can use what it shows about its namespace.

        `listed` has the entries that the caller has just listed. Without it, many rows are listed here.
        """
        if listed is None and len(rows) > _CHECKS_AT_ONCE:
            with suppress(Invalid, NotFound):
                sources = {row.source for row in rows}
                listed, _ = await list_roots(self.vfs, sources, _LISTED_PER_ROW * len(rows))
        for start, end in pairwise([0, *range(1, len(rows), _CHECKS_AT_ONCE), len(rows)]):
            batch = rows[start:end]
            results = await asyncio.gather(*(self._check(row, listed or {}) for row in batch))
            yield list(compress(batch, results))

    async def _check(self, row: ReviewRow, listed: Mapping[str, Entry]) -> bool:
        if await self.find_veto(row.source) is not None:
            return False
        try:
            version, facts = await self._fetch_facts(Path.parse(row.source), listed.get(row.source))
        except DeniedForNow:
            raise
        except (Denied, NotFound):
            return False
        row.source_version = get_text_version(version, facts)
        if "text_version" in facts and "name" in facts:
            row.title = _to_title(str(facts["name"]), facts)
        return True

    async def _fetch_facts(self, source: Path, listed: Entry | None) -> tuple[str, Mapping[str, object]]:
        """Also returns the source's version."""
        if listed and listed.details.get("may_read") and source.namespace in self._uses_stat:
            return listed.version, {"name": listed.title} | listed.details
        entry = await self.vfs.stat(source) if self._uses_stat.get(source.namespace) else None
        if entry and entry.details.get("may_read"):
            return entry.version, entry.details
        page = await self.vfs.read(source)
        if source.namespace not in self._uses_stat:
            self._uses_stat[source.namespace] = False
            with suppress(Denied):
                self._uses_stat[source.namespace] = "may_read" in (await self.vfs.stat(source)).details
        return page.version, parse_facts(page)
