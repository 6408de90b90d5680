"""Stores matters. `find` and `list_newest` start from `members`, so neither gives a matter to an outsider."""

import secrets
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

import sqlalchemy as sa
from pydantic import Field, FiniteFloat, StringConstraints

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


metadata = sa.MetaData()

matters = sa.Table(
    "matters",
    metadata,
    sa.Column("firm", sa.Text, primary_key=True),
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("title", sa.Text, nullable=False),
    # The title's normalised words, each between spaces.
    sa.Column("folded_title", sa.Text, nullable=False),
    sa.Column("market", sa.Text, nullable=False),
    sa.Column("jurisdiction", sa.Text, nullable=False),
    sa.Column("state", sa.Text, nullable=False),
    sa.Column("fields", sa.JSON, nullable=False),
    sa.Column("version", sa.Integer, nullable=False),
    sa.Column("opened_by", sa.Text, nullable=False),
    sa.Column("opened_at", sa.Double, nullable=False),
    sa.Column("writer", sa.Text, nullable=False, server_default=""),
    sa.Column("writer_kind", sa.Text, nullable=False, server_default="unknown"),
)

members, walls = (
    sa.Table(
        table,
        metadata,
        *(sa.Column(name, sa.Text, primary_key=True) for name in ("firm", "person", "matter")),
        sa.ForeignKeyConstraint(["firm", "matter"], [matters.c.firm, matters.c.id]),
    )
    for table in ("members", "walls")
)


class MatterParticipant(Body):
    name: Line = Field(description="The person's or the organisation's full name.")
    role: Line = Field(description="Their part in the matter, such as client, counterparty or witness.")
    email: Line | None = None


class NewMatter(Body):
    title: Line
    market: Slug = Field(description="A slug, such as `uk`.")
    jurisdiction: Slug = Field(description="A slug, such as `england-wales`.")
    participants: list[MatterParticipant] = Field(default=[], max_length=500)
    fields: dict[Line, FieldValue] = Field(
        default={}, max_length=200, description="Facts about the matter by name, such as its value."
    )
    attachments: list[Path] = Field(default=[], max_length=100, description="Files to copy into the matter.")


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


def find(connection: sa.Connection, firm: str, person: str, matter: str) -> sa.Row[Any] | None:
    return connection.execute(_select_visible(firm, person).where(members.c.matter == matter)).first()


def list_newest(
    connection: sa.Connection, firm: str, person: str, *, words: Collection[str], after: str, limit: int
) -> Sequence[sa.Row[Any]]:
    """The person's matters whose titles have all the words, newest first, starting after the id `after`."""
    query = _select_visible(firm, person).order_by(matters.c.opened_at.desc(), matters.c.id.desc())
    for word in words:
        query = query.where(matters.c.folded_title.contains(f" {word} ", autoescape=True))
    if after:
        if (last := find(connection, firm, person, after)) is None:
            raise Invalid("That page token is not from this listing; list again from the start.")
        query = query.where(sa.tuple_(matters.c.opened_at, matters.c.id) < (last.opened_at, last.id))
    return connection.execute(query.limit(limit)).all()


def _select_visible(firm: str, person: str) -> sa.Select[Any]:
    is_member = (members.c.firm == firm) & (members.c.person == person)
    return sa.select(matters).join_from(members, matters).where(is_member)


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
    query = sa.select(matters.c.jurisdiction, member, walled)
    row = connection.execute(query.where(matters.c.firm == firm, matters.c.id == matter)).first()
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
    files = RecordCollection(firm, FILES, matter)
    in_matter = sa.select(records.c.content).filter_by(**files._asdict()).correlate(None)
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
