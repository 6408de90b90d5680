"""Members and ethical walls in the database."""

from dataclasses import dataclass

import sqlalchemy as sa

from chambers_adapters.matters.tables import matters, members, walls
from chambers_core.errors import Denied, Invalid, NotFound
from chambers_core.requests import once
from chambers_vfs.kit import Call, Write
from chambers_vfs.staffing import Assignment, Change

ERASED = "ERASED"
"""The state of a matter of which only the id is left."""


@dataclass(frozen=True)
class Place:
    """One person's, on one matter."""

    jurisdiction: str
    member: bool
    walled: bool


def place_of(connection: sa.Connection, firm: str, person: str, matter: str) -> Place | None:
    """None if there is no such matter."""
    key = {"firm": firm, "person": person, "matter": matter}
    member, walled = (sa.select(table).filter_by(**key).exists() for table in (members, walls))
    query = sa.select(matters.c.jurisdiction, member, walled).where(
        matters.c.firm == firm, matters.c.id == matter
    )
    row = connection.execute(query).first()
    return Place(*row) if row else None


def require_overseer(connection: sa.Connection, call: Call, matter: str) -> None:
    """The gateway's word on a wall may be a few seconds old."""
    admin = place_of(connection, call.firm, call.caller.person.id, matter)
    if admin is None or admin.walled:
        raise NotFound("There is no such matter; check its id.")


def assign(connection: sa.Connection, call: Write, asked: Assignment) -> None:
    # Changes to one matter take turns, so that nobody is added while a wall is going up.
    state = sa.select(matters.c.state).filter_by(firm=call.firm, id=asked.matter).with_for_update()
    is_erased = connection.scalar(state) == ERASED
    require_overseer(connection, call, asked.matter)
    place = place_of(connection, call.firm, asked.person, asked.matter)
    if place is None or (is_erased and asked.change is Change.ADD):
        raise NotFound("There is no such matter; check its id.")
    if place.walled and asked.change is Change.ADD:
        raise Denied("An ethical wall keeps that person from the matter; it must be lifted first.")
    if not place.member and asked.change in (Change.WALL, Change.REMOVE):
        _refuse_near_miss(connection, call.firm, asked)
    once(connection, call.request, Assignment, lambda: _apply(connection, call.firm, asked))


def _refuse_near_miss(connection: sa.Connection, firm: str, asked: Assignment) -> None:
    """Walling off "Bob" would report success, and leave "bob" on the matter."""
    for member in connection.scalars(sa.select(members.c.person).filter_by(firm=firm, matter=asked.matter)):
        if member.casefold() == asked.person.strip().casefold():
            raise Invalid(f"The member's id is {member}, and ids are compared exactly; give it so.")


def _apply(connection: sa.Connection, firm: str, asked: Assignment) -> Assignment:
    key = {"firm": firm, "person": asked.person, "matter": asked.matter}
    # A wall ends the membership, so whatever starts from `members` keeps to the walls too.
    leaves, joins = {
        Change.ADD: ([members], members),
        Change.REMOVE: ([members], None),
        Change.WALL: ([members, walls], walls),
        Change.LIFT_WALL: ([walls], None),
    }[asked.change]
    for table in leaves:
        connection.execute(table.delete().filter_by(**key))
    if joins is not None:
        connection.execute(joins.insert().values(key))
    return asked
