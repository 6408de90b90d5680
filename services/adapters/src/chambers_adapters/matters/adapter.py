"""The `matters` namespace."""

import asyncio
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime
from typing import ClassVar

import sqlalchemy as sa
from pydantic import TypeAdapter

from chambers_adapters.files.pool import ExtractionPool, save_to_scratch
from chambers_adapters.files.store import add_file, copy_file
from chambers_adapters.matters import store
from chambers_adapters.matters.store import NewMatter, Participant
from chambers_adapters.namespaces.files import FILES
from chambers_adapters.namespaces.people import PARTIES, PartyRow
from chambers_adapters.records import store as records
from chambers_adapters.records.loading import rows_to_records
from chambers_adapters.records.page_tokens import decode_page_token, encode_page_token
from chambers_adapters.records.record import RecordCollection
from chambers_adapters.records.rendering import field_passages, to_json, with_writer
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

    def __init__(self, database: Database, pool: ExtractionPool) -> None:
        self._database = database
        self._pool = pool

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        if len(call.path.rest) != 1:
            raise Invalid("That path is not one matter; read matters://<firm>/<matter id>, or list the firm.")
        return await self._database.read(_read, call)

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        _require_firm_root(call)
        if not (words := query_words(query)) and query.strip():
            return Listing(entries=[])
        after = decode_page_token(page_token, _AFTER, call.path, query) or ""
        found = await self._database.read(
            store.list_newest, call.firm, call.caller.person.id, words=words, after=after, limit=PAGE_SIZE + 1
        )
        page = found[:PAGE_SIZE]
        return Listing(
            entries=[
                Entry(path=call.path / each.id, title=each.title, details={"state": each.state})
                for each in page
            ],
            next_page_token=encode_page_token(page[-1].id, call.path, query)
            if len(found) > PAGE_SIZE
            else "",
        )

    async def create(self, call: Write, body: NewMatter) -> Created:
        _require_firm_root(call)
        with self._pool.scratch_directory() as scratch:
            delivered = {
                path: await self._pool.extract(await save_to_scratch(file, scratch), file.name, scratch)
                for path, file in call.files.items()
            }
            return await self._database.write(_create, call, body, delivered)

    async def export(self, call: MatterCall) -> AsyncIterator[File]:
        yield File.of_json("matter.json", await self._database.read(store.describe, call))

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(store.erase, call)
        await asyncio.to_thread(self._pool.remove_abandoned)


def _require_firm_root(call: Call) -> None:
    if call.path.rest:
        raise Invalid(f"A matter holds no other matters; {call.op} at matters://<firm> instead.")


def _create(
    connection: sa.Connection, call: Write, body: NewMatter, delivered: Mapping[Path, Extraction]
) -> Created:
    def open_matter() -> Created:
        matter = store.add(connection, call, body)
        parties = (PartyRow(**dict(each)) for each in body.participants)
        records.add(
            connection, RecordCollection(call.firm, PARTIES, matter), rows_to_records(parties, call.caller)
        )
        collection = RecordCollection(call.firm, FILES, matter)
        files = [
            add_file(connection, call, collection, delivered[path])
            if path in delivered
            else copy_file(connection, call, path, collection)
            for path in dict.fromkeys(body.attachments)
        ]
        details = {
            "state": "OPENING",
            "files": [{"path": str(collection.path_to(each.id)), "name": each.title} for each in files],
        }
        return Created(path=call.path / matter, id=matter, details=details)

    return once(connection, call.request, Created, open_matter)


def _read(connection: sa.Connection, call: Call) -> Page:
    matter = store.find(connection, call.firm, call.caller.person.id, call.path.rest[0])
    if matter is None:
        raise NotFound("There is no such matter; list the firm's matters to find its id.")
    parties = records.list_records(
        connection, RecordCollection(call.firm, PARTIES, matter.id), limit=_PARTICIPANTS_SHOWN
    )
    facts = {
        "id": matter.id,
        "title": matter.title,
        "state": matter.state,
        "market": matter.market,
        "jurisdiction": matter.jurisdiction,
        "opened": datetime.fromtimestamp(matter.opened_at, UTC).isoformat(timespec="seconds"),
    }
    passages = with_writer(field_passages([facts, matter.fields]), matter.writer, matter.writer_kind)
    participants = []
    for party in parties:
        participants.append(
            {name: party.fields[name] for name in Participant.model_fields if name in party.fields}
        )
        passages += with_writer(field_passages(participants[-1]), party.writer, party.writer_kind)
    text = to_json(facts | {"participants": participants, "fields": matter.fields})
    return Page(text=text, passages=passages, version=str(matter.version))
