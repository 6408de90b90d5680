"""What can be done with a stored document, whichever API asks."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple, TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid
from chambers_core.requests import once, recall, remember
from chambers_docedit.conversion import exported, media_type
from chambers_docedit.model.change import Change
from chambers_docedit.planner.batch import plan
from chambers_docedit.planner.commands import EditRequest
from chambers_docedit.planner.draft import Author, now
from chambers_docedit.planner.results import BatchResult
from chambers_docedit.review.choice import Many, One, rule
from chambers_docedit.storage import store
from chambers_docedit.storage.cache import OpenDocument, OpenDocuments, stored
from chambers_docedit.storage.compaction import TYPING
from chambers_docedit.storage.keys import Key
from chambers_docedit.storage.store import Event, Logged, Owner
from chambers_docedit.sync.pushes import standing, take_push
from chambers_docedit.sync.watching import Watchers
from chambers_docedit.sync.wire import vet
from chambers_docedit.workers import Workers
from chambers_vfs.kit import Call, File, Write
from chambers_word.tree import Source

R = TypeVar("R", bound=BaseModel)


class Decided(BaseModel):
    content_version_id: str
    decided: list[str]
    skipped: list[str]


class _Intent(NamedTuple):
    """A change that has been planned, and what the log is to say of it."""

    change: Change
    suggestions: list[str]
    explanations: list[str]


class Library:
    def __init__(self, database: Database, workers: Workers, watchers: Watchers, cache_bytes: int) -> None:
        self._database = database
        self._workers = workers
        self._watchers = watchers
        self._open = OpenDocuments(database, cache_bytes)

    @asynccontextmanager
    async def reading(self, key: Key, version_id: str = "") -> AsyncIterator[OpenDocument]:
        if version_id:
            yield await self._open.past(key, key.version(version_id))
        else:
            async with self._open.current(key) as opened:
                yield opened

    async def edit(self, call: Write, request: EditRequest) -> BatchResult:
        run, owner = call.caller.run, Owner.of(call.caller)
        if run and request.direct_structure:
            raise Invalid("An agent cannot set direct_structure; leave it out.")
        if run and run.direct_structure:
            request = request.model_copy(update={"direct_structure": True})

        def planning(opened: OpenDocument) -> tuple[_Intent, BatchResult]:
            source = Source.AGENT if run else Source.PERSON
            author = Author(call.caller.author, source, lambda each: opened.owners.get(each.id) == owner)
            planned = plan(opened.document, request, author, version=opened.version_id, date=now())
            result = BatchResult(content_version_id=_after(opened, planned.change), results=planned.results)
            return _Intent(planned.change, planned.made, planned.explanations), result

        return await self._write(call, "edit", BatchResult, planning)

    async def decide(self, call: Write, choice: One | Many, shown: str | None, *, accept: bool) -> Decided:
        """`shown` is the version that the reviewer saw, where the choice has no hash to go by."""

        def planning(opened: OpenDocument) -> tuple[_Intent, Decided]:
            if shown not in (None, opened.version_id):
                raise Conflict(
                    "The document has changed since it was shown; look at it again before deciding."
                )
            change, decided, skipped = rule(opened.document, choice, accept=accept)
            result = Decided(content_version_id=_after(opened, change), decided=decided, skipped=skipped)
            return _Intent(change, decided, []), result

        return await self._write(call, "accept" if accept else "reject", Decided, planning)

    async def push(self, call: Call, update: bytes) -> str:
        """Store an editor's update, and give the version. One that is stored already changes nothing."""
        for _ in range(2):
            async with self._open.current(key_of(call)) as opened:
                await asyncio.to_thread(vet, update, *standing(opened.replica))
                opened.sound = False
                event = Event(TYPING, call.caller, take_push(opened.replica, update))
                if not event.update:
                    opened.sound = True
                elif await self._database.write(store.append, opened.key, opened.version, event):
                    self._stored(opened, event)
                if opened.sound:
                    return opened.version_id
        raise _outrun()

    async def export(self, key: Key, version_id: str = "", *, with_explanations: bool = False) -> File:
        head = await self._database.read(store.head, key)
        package, log = await self._database.read(stored, key, key.version(version_id) if version_id else None)
        content = await self._workers.run(exported, package, [each.update for each in log], with_explanations)
        return File(head.file_name, media_type(head.file_name), content)

    async def _write(
        self, call: Write, action: str, kind: type[R], planning: Callable[[OpenDocument], tuple[_Intent, R]]
    ) -> R:
        """If another replica commits first, catch up and plan once more."""
        for _ in range(2):
            async with self._open.current(key_of(call)) as opened:
                if (first := await self._database.read(recall, call.request, kind)) is not None:
                    return first
                intent, result = planning(opened)
                if not intent.change:
                    return await self._database.write(_keep, call, result)
                opened.sound = False
                event = Event(action, call.caller, opened.replica.apply(intent.change), *intent[1:])
                if await self._database.write(_commit, call, opened.version, event, result):
                    self._stored(opened, event)
                    return result
        raise _outrun()

    def _stored(self, opened: OpenDocument, event: Event) -> None:
        owner = Owner.of(event.caller)
        opened.advance(Logged(opened.version + 1, event.update, owner, event.action, event.suggestions))
        self._watchers.wake(opened.key)


def key_of(call: Call) -> Key:
    return Key.at(call.firm, call.path)


def _outrun() -> Conflict:
    return Conflict("Others kept changing the document, so nothing was applied; read it again and reissue.")


def _after(opened: OpenDocument, change: Change) -> str:
    return opened.key.version_id(opened.version + bool(change))


def _keep(connection: sa.Connection, call: Write, result: R) -> R:
    return once(connection, call.request, type(result), lambda: result)


def _commit(connection: sa.Connection, call: Write, expected: int, event: Event, result: BaseModel) -> bool:
    if appended := store.append(connection, key_of(call), expected, event):
        remember(connection, call.request, result)
    return appended
