"""The `matters` namespace."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime
from typing import ClassVar

import sqlalchemy as sa
from pydantic import TypeAdapter

from chambers_adapters.cabinet import filing
from chambers_adapters.cabinet.workshop import Workshop, laid_out
from chambers_adapters.matters import custody, store
from chambers_adapters.matters.bodies import NewMatter, Participant
from chambers_adapters.matters.files import FILES
from chambers_adapters.matters.parties import PARTIES, PartyRow
from chambers_adapters.records import store as records
from chambers_adapters.records.loading import records_in
from chambers_adapters.records.page_tokens import position_in, token_for
from chambers_adapters.records.record import Shelf, stamp_of
from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound
from chambers_core.requests import once
from chambers_core.words import query_words
from chambers_readers.extraction import Extraction
from chambers_vfs.kit import Adapter, Call, Created, Entry, File, Listing, MatterCall, NoOptions, Page, Write
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path

PAGE_SIZE = 50
_PARTICIPANTS_SHOWN = 500
_AFTER = TypeAdapter(str)


class Matters(Adapter):
    name = MATTERS
    scope = Scope.FIRM
    owner = "matter management"
    description = "The firm's client matters, each with its state, jurisdiction, participants and key facts."
    guidance: ClassVar = {
        Op.READ: "Read matters://<firm>/<matter id>.",
        Op.LIST: "List matters://<firm> for titles and states, newest first. A query searches the titles.",
        Op.CREATE: "Create at matters://<firm>. The matter starts as OPENING, and its id is its scopeRef, "
        "as in notes://<id>. Its participants become its parties. Its attachments are copied into its files, "
        "and the reply gives their new paths. No conflict check is made.",
    }
    examples: ClassVar = {
        Op.CREATE: {
            "title": "Lee v Harbour Estates",
            "market": "uk",
            "jurisdiction": "england-wales",
            "participants": [{"name": "Mina Lee", "role": "client"}],
        }
    }

    def __init__(self, database: Database, workshop: Workshop) -> None:
        self._database = database
        self._workshop = workshop

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        if len(call.path.rest) != 1:
            raise Invalid("That path is not one matter; read matters://<firm>/<matter id>, or list the firm.")
        return await self._database.read(_read, call)

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        _require_firm_root(call)
        if not (words := query_words(query)) and query.strip():
            return Listing(entries=[])
        after = position_in(page_token, _AFTER, call.path, query) or ""
        found = await self._database.read(
            store.newest, call.firm, call.caller.person.id, words=words, after=after, limit=PAGE_SIZE + 1
        )
        page = found[:PAGE_SIZE]
        return Listing(
            entries=[
                Entry(path=call.path / each.id, title=each.title, details={"state": each.state})
                for each in page
            ],
            next_page_token=token_for(page[-1].id, call.path, query) if len(found) > PAGE_SIZE else "",
        )

    async def create(self, call: Write, body: NewMatter) -> Created:
        _require_firm_root(call)
        with self._workshop.bench() as bench:
            delivered = {
                path: await self._workshop.extract(await laid_out(file, bench), file.name, bench)
                for path, file in call.files.items()
            }
            return await self._database.write(_create, call, body, delivered)

    async def export(self, call: MatterCall) -> AsyncIterator[File]:
        yield File.of_json("matter.json", await self._database.read(custody.described, call))

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(custody.erase, call)
        await asyncio.to_thread(self._workshop.sweep)


def _require_firm_root(call: Call) -> None:
    if call.path.rest:
        raise Invalid(f"A matter holds no other matters; {call.op} at matters://<firm> instead.")


def _create(
    connection: sa.Connection, call: Write, body: NewMatter, delivered: Mapping[Path, Extraction]
) -> Created:
    def open_matter() -> Created:
        matter = store.open_matter(connection, call.firm, call.caller.person.id, body)
        parties = (PartyRow(**dict(each)) for each in body.participants)
        records.add(connection, Shelf(call.firm, PARTIES, matter), records_in(parties, stamp_of(call.caller)))
        shelf = Shelf(call.firm, FILES, matter)
        files = [
            filing.file_away(connection, call.caller, shelf, delivered[path])
            if path in delivered
            else filing.copy(connection, call.caller, path, shelf)
            for path in dict.fromkeys(body.attachments)
        ]
        details = {
            "state": "OPENING",
            "files": [{"path": str(shelf.path_to(each.id)), "name": each.title} for each in files],
        }
        return Created(path=call.path / matter, id=matter, details=details)

    return once(connection, call.request, Created, open_matter)


def _read(connection: sa.Connection, call: Call) -> Page:
    matter = store.find(connection, call.firm, call.caller.person.id, call.path.rest[0])
    if matter is None:
        raise NotFound("There is no such matter; list the firm's matters to find its id.")
    participants = records.listed(connection, Shelf(call.firm, PARTIES, matter.id), limit=_PARTICIPANTS_SHOWN)
    shown = {
        "id": matter.id,
        "title": matter.title,
        "state": matter.state,
        "market": matter.market,
        "jurisdiction": matter.jurisdiction,
        "opened": datetime.fromtimestamp(matter.opened_at, UTC).isoformat(timespec="seconds"),
        "participants": [
            {name: each.fields[name] for name in Participant.model_fields if name in each.fields}
            for each in participants
        ],
        "fields": matter.fields,
    }
    return Page(text=json.dumps(shown, ensure_ascii=False), version=str(matter.version))
