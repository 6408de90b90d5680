"""Makes a change to an open document and stores it, unless another replica's change came first."""

from collections.abc import Callable
from functools import cache

import sqlalchemy as sa
from pydantic import BaseModel

from chambers_core.database import Database
from chambers_core.requests import RequestKey, find_result, store_result
from chambers_docedit.api.watchers import Watchers
from chambers_docedit.storage import store
from chambers_docedit.storage.cache import OpenDocument
from chambers_docedit.storage.store import LogEntry, NewVersion, SuggestionOwner
from chambers_docedit.workers import Workers

Answer = tuple[RequestKey, BaseModel]
"""A request, and the result that a repeat of it is to get."""


class Commits:
    def __init__(self, database: Database, workers: Workers, watchers: Watchers) -> None:
        self._database = database
        self._workers = workers
        self._watchers = watchers

    async def commit(
        self,
        opened: OpenDocument,
        change: Callable[[], NewVersion],
        is_quick: bool,
        answer: Answer | None = None,
    ) -> bool:
        """False, with nothing stored, if the document has moved on.

        Yjs cannot undo, so a document that is changed in vain must be loaded again. A quick change is
        therefore made under the store's lock, once the race is won. A slow one would hold up other writes
        there, and is made first.
        """

        # Once only, though the transaction may be repeated.
        @cache
        def changed() -> NewVersion:
            opened.sound = False
            return change()

        if not is_quick:
            await self._workers.aside(opened.key.firm, changed)
        if not await self._database.write(_store, opened, changed, answer):
            return False
        if (event := changed()).update:
            owner = SuggestionOwner.of(event.caller)
            opened.advance(LogEntry(opened.version + 1, event.update, owner, event.action, event.suggestions))
            self._watchers.wake(opened.key)
        opened.sound = True
        return True


def _store(
    connection: sa.Connection, opened: OpenDocument, changed: Callable[[], NewVersion], answer: Answer | None
) -> bool:
    if not store.lock(connection, opened.key, opened.version):
        return False
    if answer:
        request, result = answer
        # Another replica may have answered this request with no change, which leaves the version as it was.
        if find_result(connection, request, type(result)) is not None:
            return False
        store_result(connection, request, result)
    if changed().update:
        store.append(connection, opened.key, opened.version + 1, changed())
    return True
