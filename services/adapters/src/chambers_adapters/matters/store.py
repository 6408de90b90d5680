"""Stores matters. `find` and `list_newest` start from `members`, so neither gives a matter to an outsider."""

import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import UTC, datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import Field, FiniteFloat, StringConstraints

from chambers_adapters.matters.tables import matters, members, walls
from chambers_adapters.namespaces.files import FILES
from chambers_adapters.records.field_types import Body, Line, Slug
from chambers_adapters.records.record import RecordCollection, writer_columns
from chambers_adapters.records.tables import records
from chambers_core import requests
from chambers_core.errors import Invalid, NotFound
from chambers_core.words import words_in
from chambers_vfs.kit import Call, MatterCall
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.paths import Path

ERASED = "ERASED"
"""The state of a matter after erasure, when only its id is left."""

FieldValue = Annotated[str, StringConstraints(max_length=2000)] | bool | int | FiniteFloat | None


class Participant(Body):
    name: Line = Field(description="The person's or the organisation's full name.")
    role: Line = Field(description="Their part in the matter, such as client, counterparty or witness.")
    email: Line | None = None


class NewMatter(Body):
    title: Line
    market: Slug = Field(description="A slug, such as `uk`.")
    jurisdiction: Slug = Field(description="A slug, such as `england-wales`.")
    participants: list[Participant] = Field(default=[], max_length=500)
    fields: dict[Line, FieldValue] = Field(
        default={}, max_length=200, description="Facts about the matter by name, such as its value."
    )
    attachments: list[Path] = Field(default=[], max_length=100, description="Files to copy into the matter.")


@dataclass(frozen=True)
class Matter:
    id: str
    title: str
    market: str
    jurisdiction: str
    state: str
    fields: dict[str, FieldValue]
    version: int
    opened_at: float
    writer: str
    writer_kind: str


def add(connection: sa.Connection, call: Call, new: NewMatter) -> str:
    """Stores a matter with the caller as its only member, and returns its id."""
    firm, person = call.firm, call.caller.person.id
    matter = f"m-{secrets.token_hex(6)}"
    connection.execute(
        matters.insert().values(
            **new.model_dump(exclude={"participants", "attachments"}),
            **writer_columns(call.caller),
            firm=firm,
            id=matter,
            folded_title=f" {' '.join(words_in(new.title))} ",
            state="OPENING",
            version=1,
            opened_by=person,
            opened_at=time.time(),
        )
    )
    connection.execute(members.insert().values(firm=firm, person=person, matter=matter))
    return matter


def find(connection: sa.Connection, firm: str, person: str, matter: str) -> Matter | None:
    row = connection.execute(_select_visible(firm, person).where(members.c.matter == matter)).first()
    return Matter(*row) if row else None


def list_newest(
    connection: sa.Connection, firm: str, person: str, *, words: Collection[str], after: str, limit: int
) -> list[Matter]:
    """The person's matters whose titles have all the words, newest first, starting after the id `after`."""
    query = (
        _select_visible(firm, person).order_by(matters.c.opened_at.desc(), matters.c.id.desc()).limit(limit)
    )
    for word in words:
        query = query.where(matters.c.folded_title.contains(f" {word} ", autoescape=True))
    if after:
        if (last := find(connection, firm, person, after)) is None:
            raise Invalid("That page token is not from this listing; list again from the start.")
        query = query.where(sa.tuple_(matters.c.opened_at, matters.c.id) < (last.opened_at, last.id))
    return [Matter(*row) for row in connection.execute(query)]


def _select_visible(firm: str, person: str) -> sa.Select[*tuple[Any, ...]]:
    columns = (matters.c[field.name] for field in fields(Matter))
    return (
        sa.select(*columns)
        .join_from(members, matters)
        .where(members.c.firm == firm, members.c.person == person)
    )


@dataclass(frozen=True)
class MemberStatus:
    """One person's relation to one matter."""

    jurisdiction: str
    member: bool
    walled: bool


def get_access(connection: sa.Connection, firm: str, person: str, matter: str) -> MemberStatus | None:
    """Returns None if there is no such matter."""
    key = {"firm": firm, "person": person, "matter": matter}
    member, walled = (sa.select(table).filter_by(**key).exists() for table in (members, walls))
    query = sa.select(matters.c.jurisdiction, member, walled).where(
        matters.c.firm == firm, matters.c.id == matter
    )
    row = connection.execute(query).first()
    return MemberStatus(*row) if row else None


def require_not_walled(connection: sa.Connection, call: Call, matter: str) -> None:
    """Checks again, since the gateway's knowledge of a wall may be a few seconds old."""
    admin = get_access(connection, call.firm, call.caller.person.id, matter)
    if admin is None or admin.walled:
        raise NotFound("There is no such matter; check its id.")


def describe(connection: sa.Connection, call: MatterCall) -> dict[str, object]:
    require_not_walled(connection, call, call.matter)
    row = connection.execute(sa.select(matters).filter_by(firm=call.firm, id=call.matter)).one()._asdict()
    people = sa.select(members.c.person).filter_by(firm=call.firm, matter=call.matter)
    return {
        name: row[name] for name in ("id", "title", "state", "market", "jurisdiction", "fields", "opened_by")
    } | {
        "opened": datetime.fromtimestamp(row["opened_at"], UTC).isoformat(timespec="seconds"),
        "members": sorted(connection.scalars(people)),
    }


def list_originals(connection: sa.Connection, firm: str, matter: str) -> list[tuple[str, Path]]:
    """The files in the opener's inbox that share their content with one of the matter's files."""
    opener = connection.scalar(sa.select(matters.c.opened_by).filter_by(firm=firm, id=matter)) or ""
    inbox = RecordCollection.inbox(firm, FILES, opener)
    in_matter = (
        sa.select(records.c.content)
        .filter_by(**RecordCollection(firm, FILES, matter)._asdict())
        .correlate(None)
    )
    originals = sa.select(records.c.id).filter_by(**inbox._asdict()).where(records.c.content.in_(in_matter))
    return [(opener, inbox.path_to(each)) for each in connection.scalars(originals)]


def erase(connection: sa.Connection, call: MatterCall) -> None:
    """Keeps the id and the walls, which still protect the matter's audit records."""
    require_not_walled(connection, call, call.matter)
    blank = dict.fromkeys(("title", "folded_title", "market", "jurisdiction", "writer"), "")
    matter = matters.update().filter_by(firm=call.firm, id=call.matter)
    connection.execute(matter.values(**blank, fields={}, state=ERASED))
    connection.execute(members.delete().filter_by(firm=call.firm, matter=call.matter))
    requests.forget(connection, call.firm, Path(MATTERS, call.firm, (call.matter,)))
