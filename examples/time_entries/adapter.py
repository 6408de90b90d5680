"""The `time-entries` namespace."""

import re
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager
from datetime import date
from typing import ClassVar

import sqlalchemy as sa
from pydantic import BaseModel, ConfigDict, Field

from chambers_core.errors import Invalid, NotFound
from chambers_core.requests import forget, once
from chambers_vfs import kit
from chambers_vfs.kit import (
    Adapter,
    Call,
    Created,
    Entry,
    File,
    Listing,
    MatterCall,
    NoOptions,
    Op,
    Page,
    Scope,
    Write,
)
from time_entries.database import entries, open_database

PAGE_SIZE = 50
MAX_QUERY_WORDS = 32
NUMBER = re.compile("[1-9][0-9]{0,8}")


class NewEntry(BaseModel):
    model_config = ConfigDict(extra="forbid")

    day: date = Field(description="When the work was done, as YYYY-MM-DD.")
    minutes: int = Field(gt=0, le=24 * 60, multiple_of=6, description="In units of six.")
    narrative: str = Field(min_length=1, max_length=500, description="What the client will read on the bill.")


class TimeEntries(Adapter):
    name = "time-entries"
    scope = Scope.MATTER
    owner = "billing"
    description = "The time recorded on a matter."
    guidance: ClassVar = {
        Op.CREATE: "Record only time that the lawyer has told you about. It is billed as theirs."
    }
    examples: ClassVar = {Op.CREATE: {"day": "2027-03-04", "minutes": 18, "narrative": "Reviewing the lease"}}

    def __init__(self, engine: sa.Engine) -> None:
        self._engine = engine

    def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        number = "/".join(call.path.rest)
        wanted = entries.c.number == int(number) if NUMBER.fullmatch(number) else sa.false()
        with self._engine.begin() as connection:
            entry = connection.execute(entries.select().where(_in_matter(call), wanted)).first()
        if entry is None:
            raise NotFound("There is no such time entry; list the matter's entries.")
        return Page(text=f"{entry.day}, {entry.fee_earner}, {entry.minutes} minutes: {entry.narrative}")

    def list(self, call: Call, query: str, page_token: str) -> Listing:
        if page_token and not NUMBER.fullmatch(page_token):
            raise Invalid("That page_token is not from this list; start again without one.")
        if len(words := query.casefold().split()) > MAX_QUERY_WORDS:
            raise Invalid(f"The query has more than {MAX_QUERY_WORDS} words; search with fewer.")
        select = entries.select().where(
            _at_root(call),
            entries.c.number > int(page_token or 0),
            *(entries.c.folded_narrative.contains(word, autoescape=True) for word in words),
        )
        with self._engine.begin() as connection:
            found = connection.execute(select.order_by(entries.c.number).limit(PAGE_SIZE + 1)).all()
        page = [
            Entry(path=call.path / str(each.number), title=each.narrative, details={"minutes": each.minutes})
            for each in found[:PAGE_SIZE]
        ]
        return Listing(entries=page, next_page_token=page[-1].path.rest[0] if found[PAGE_SIZE:] else "")

    def create(self, call: Write, body: NewEntry) -> Created:
        with self._engine.begin() as connection:
            return once(connection, call.request, Created, lambda: _insert_entry(connection, call, body))

    def export(self, call: MatterCall) -> Iterator[File]:
        shown = sa.select(*entries.c["number", "day", "fee_earner", "recorded_by", "minutes", "narrative"])
        with self._engine.begin() as connection:
            rows = connection.execute(shown.where(_in_matter(call)).order_by(entries.c.number)).all()
        yield File.of_json("entries.json", [row._asdict() for row in rows])

    def erase(self, call: MatterCall) -> None:
        with self._engine.begin() as connection:
            connection.execute(entries.delete().where(_in_matter(call)))
            forget(connection, call.firm, call.path)


def _insert_entry(connection: sa.Connection, call: Write, body: NewEntry) -> Created:
    number = 1 + (connection.scalar(sa.select(sa.func.max(entries.c.number)).where(_at_root(call))) or 0)
    connection.execute(
        entries.insert().values(
            firm=call.firm,
            matter=call.path.scope_ref,
            number=number,
            fee_earner=call.caller.person.name,
            recorded_by=call.caller.author,
            folded_narrative=body.narrative.casefold(),
            **body.model_dump(),
        )
    )
    return Created(path=call.path / str(number), id=str(number))


def _in_matter(call: Call) -> sa.ColumnElement[bool]:
    return (entries.c.firm == call.firm) & (entries.c.matter == call.path.scope_ref)


def _at_root(call: Call) -> sa.ColumnElement[bool]:
    if call.path.rest:
        raise Invalid(f"A time entry is not a folder; {call.op} at time-entries://<matter>.")
    return _in_matter(call)


@asynccontextmanager
async def start(settings: kit.AdapterSettings) -> AsyncIterator[str]:
    engine = open_database(settings.data)
    try:
        async with kit.serve(settings, [TimeEntries(engine)]) as address:
            yield address
    finally:
        engine.dispose()
