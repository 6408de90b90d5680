"""The gateway's record of each run, which its grants point to."""

import time
from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa
from cachetools import TTLCache

from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Grant
from chambers_core.database import Database
from chambers_core.errors import Conflict, Unauthenticated
from chambers_gateway.policy import Actor
from chambers_gateway.tables import attachments, opened_matters, runs
from chambers_gateway.terms import Terms, id_in, reach_of
from chambers_vfs.callers import Caller, Run
from chambers_vfs.ops import Scope
from chambers_vfs.paths import Path

RENEWABLE_SECONDS = 24 * 3600
_KEPT_SECONDS = 30 * 24 * 3600


class Runs:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Terms never change, so any replica may keep them.
        self._terms: TTLCache[tuple[str, str], Terms] = TTLCache(4096, Grant.LIFETIME_SECONDS)

    async def open(self, terms: Terms, attached: Collection[Path]) -> None:
        await self._database.write(_open, terms, attached)

    async def forget_old(self) -> None:
        """A run that is taken up again later is simply opened afresh."""
        old = runs.delete().where(runs.c.renewable_until < time.time() - _KEPT_SECONDS)
        await self._database.write(lambda connection: connection.execute(old).rowcount)

    async def terms(self, firm: str, run_id: str) -> Terms:
        if (terms := self._terms.get((firm, run_id))) is None:
            terms = Terms.model_validate_json((await self._database.read(_record, firm, run_id)).terms)
            self._terms[firm, run_id] = terms
        return terms

    async def seconds_left(self, firm: str, run_id: str) -> int:
        """For how much longer the run may go on without its person."""
        record = await self._database.read(_record, firm, run_id)
        if (seconds := int(record.renewable_until - time.time())) <= 0:
            raise Unauthenticated(
                "The run has gone on for 24 hours; its person must come back to continue it."
            )
        return seconds

    async def actor(self, terms: Terms) -> Actor:
        """The run with the reach that it has now."""
        opened = await self.opened(terms.person, [terms.thread]) if terms.scope is Scope.FIRM else {}
        reach = reach_of(terms, opened.get(terms.thread, ()))
        run = Run(id=terms.run_id, agent=terms.agent, reach=reach, direct_structure=terms.direct_structure)
        return Actor(Caller(person=terms.person, run=run), terms.access, terms.thread)

    async def attachments(self, actor: Actor) -> frozenset[Path]:
        """The inbox paths that the actor's thread was given."""
        return await self._database.read(_attachments, actor.caller.person, actor.thread)

    async def opened(self, person: Person, threads: Collection[str]) -> dict[str, list[str]]:
        """The matters that each of the person's threads opened, by the thread's key."""
        return await self._database.read(_opened, person, threads)

    async def openers(self, firm: str, matter: str) -> dict[str, int]:
        """The id of each thread, or run without one, that opened the matter, and how many it opened."""
        return await self._database.read(_openers, firm, matter)

    async def note_opened(self, caller: Caller, matter: str) -> None:
        """Remember that the caller's thread opened a matter."""
        if caller.run:
            terms = await self.terms(caller.person.firm, caller.run.id)
            await self._database.write(_note_opened, terms.person, terms.thread, matter)


def _open(connection: sa.Connection, terms: Terms, attached: Collection[Path]) -> None:
    key = {"firm": terms.person.firm, "id": terms.run_id}
    until = time.time() + RENEWABLE_SECONDS
    earlier = connection.scalar(sa.select(runs.c.terms).filter_by(**key))
    if earlier is None:
        connection.execute(runs.insert().values(**key, terms=terms.model_dump_json(), renewable_until=until))
    elif _binding(Terms.model_validate_json(earlier)) == _binding(terms):
        connection.execute(runs.update().filter_by(**key).values(renewable_until=until))
    else:
        raise Conflict("That run id is in use on other terms; give each run its own.")
    for path in set(attached) - _attachments(connection, terms.person, terms.thread):
        connection.execute(
            attachments.insert().values(**_of(terms.person), thread=terms.thread, path=str(path))
        )


def _binding(terms: Terms) -> dict[str, object]:
    """A person who has changed their name may still go on with their run."""
    return dict(terms) | {"person": terms.person.model_dump(exclude={"name"})}


def _attachments(connection: sa.Connection, person: Person, thread: str) -> frozenset[Path]:
    query = sa.select(attachments.c.path).filter_by(**_of(person), thread=thread)
    return frozenset(map(Path.parse, connection.scalars(query)))


def _record(connection: sa.Connection, firm: str, run_id: str) -> sa.Row[str, float]:
    query = sa.select(runs.c.terms, runs.c.renewable_until).filter_by(firm=firm, id=run_id)
    if (record := connection.execute(query).first()) is None:
        raise Unauthenticated("The gateway has no record of that run; open a grant for it first.")
    return record


def _opened(connection: sa.Connection, person: Person, threads: Collection[str]) -> dict[str, list[str]]:
    query = sa.select(opened_matters).filter_by(**_of(person)).where(opened_matters.c.thread.in_(threads))
    opened: dict[str, list[str]] = {}
    for row in connection.execute(query):
        opened.setdefault(row.thread, []).append(row.matter)
    return opened


def _openers(connection: sa.Connection, firm: str, matter: str) -> dict[str, int]:
    threads = sa.select(opened_matters.c.thread).filter_by(firm=firm)
    query = threads.where(opened_matters.c.thread.in_(threads.filter_by(matter=matter).correlate(None)))
    return Counter(map(id_in, connection.scalars(query)))


def _note_opened(connection: sa.Connection, person: Person, thread: str, matter: str) -> None:
    if matter not in _opened(connection, person, [thread]).get(thread, ()):
        connection.execute(opened_matters.insert().values(**_of(person), thread=thread, matter=matter))


def _of(person: Person) -> dict[str, str]:
    return {"firm": person.firm, "person": person.id}
