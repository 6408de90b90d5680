"""Matters in the database. Each query starts from the members, so none can return a matter to an outsider."""

import secrets
import time
from collections.abc import Collection
from dataclasses import dataclass, fields
from typing import Any

import sqlalchemy as sa

from chambers_adapters.matters.bodies import FieldValue, NewMatter
from chambers_adapters.matters.tables import matters, members
from chambers_core.errors import Invalid
from chambers_core.words import words_in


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


def open_matter(connection: sa.Connection, firm: str, person: str, new: NewMatter) -> str:
    """Store a matter that its opener may see, and give its id."""
    matter = f"m-{secrets.token_hex(6)}"
    connection.execute(
        matters.insert().values(
            **new.model_dump(exclude={"participants", "attachments"}),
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
    row = connection.execute(_visible_to(firm, person).where(members.c.matter == matter)).first()
    return Matter(*row) if row else None


def newest(
    connection: sa.Connection, firm: str, person: str, *, words: Collection[str], after: str, limit: int
) -> list[Matter]:
    """The person's matters whose titles hold all the words, newest first, from after the one named."""
    query = _visible_to(firm, person).order_by(matters.c.opened_at.desc(), matters.c.id.desc()).limit(limit)
    for word in words:
        query = query.where(matters.c.folded_title.contains(f" {word} ", autoescape=True))
    if after:
        if (last := find(connection, firm, person, after)) is None:
            raise Invalid("That page token is not from this listing; list again from the start.")
        query = query.where(sa.tuple_(matters.c.opened_at, matters.c.id) < (last.opened_at, last.id))
    return [Matter(*row) for row in connection.execute(query)]


def _visible_to(firm: str, person: str) -> sa.Select[*tuple[Any, ...]]:
    columns = (matters.c[field.name] for field in fields(Matter))
    return (
        sa.select(*columns)
        .join_from(members, matters)
        .where(members.c.firm == firm, members.c.person == person)
    )
