"""The `matters` namespace."""

import json
from datetime import UTC, datetime
from typing import ClassVar

import sqlalchemy as sa

from chambers_adapters.matters import store
from chambers_adapters.matters.bodies import NewMatter
from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound
from chambers_core.requests import once
from chambers_vfs.kit import Adapter, Call, Created, Entry, Listing, NoOptions, Page, Write
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op, Scope

PAGE_SIZE = 50
_MOST_QUERY_WORDS = 32


class Matters(Adapter):
    name = MATTERS
    scope = Scope.FIRM
    owner = "matter management"
    description = "The firm's client matters, each with its state, jurisdiction, participants and key facts."
    guidance: ClassVar = {
        Op.READ: "Read matters://<firm>/<matter id>.",
        Op.LIST: "List matters://<firm> for titles and states, newest first. A query searches the titles.",
        Op.CREATE: "Create at matters://<firm>. The matter starts as OPENING, and its id is its scopeRef.",
    }

    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        if len(call.path.rest) != 1:
            raise Invalid("That path is not one matter; read matters://<firm>/<matter id>, or list the firm.")
        return await self._database.read(_read, call)

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        _require_firm_root(call)
        if len(words := query.split()) > _MOST_QUERY_WORDS:
            raise Invalid(f"The query has more than {_MOST_QUERY_WORDS} words; search with fewer.")
        found = await self._database.read(
            store.newest, call.firm, call.caller.person.id, words=words, after=page_token, limit=PAGE_SIZE + 1
        )
        page = found[:PAGE_SIZE]
        return Listing(
            entries=[
                Entry(path=call.path / each.id, title=each.title, details={"state": each.state})
                for each in page
            ],
            next_page_token=page[-1].id if len(found) > PAGE_SIZE else "",
        )

    async def create(self, call: Write, body: NewMatter) -> Created:
        _require_firm_root(call)
        return await self._database.write(_create, call, body)


def _require_firm_root(call: Call) -> None:
    if call.path.rest:
        raise Invalid(f"A matter holds no other matters; {call.op} at matters://<firm> instead.")


def _create(connection: sa.Connection, call: Write, body: NewMatter) -> Created:
    def open_matter() -> Created:
        matter = store.open_matter(connection, call.firm, call.caller.person.id, body)
        return Created(path=call.path / matter, id=matter)

    return once(connection, call.request, Created, open_matter)


def _read(connection: sa.Connection, call: Call) -> Page:
    matter = store.find(connection, call.firm, call.caller.person.id, call.path.rest[0])
    if matter is None:
        raise NotFound("There is no such matter; list the firm's matters to find its id.")
    participants = store.participants_of(connection, call.firm, matter)
    shown = {
        "id": matter.id,
        "title": matter.title,
        "state": matter.state,
        "market": matter.market,
        "jurisdiction": matter.jurisdiction,
        "opened": datetime.fromtimestamp(matter.opened_at, UTC).isoformat(timespec="seconds"),
        "participants": [each.model_dump(exclude_none=True) for each in participants],
        "fields": matter.fields,
    }
    return Page(text=json.dumps(shown, ensure_ascii=False), version=str(matter.version))
