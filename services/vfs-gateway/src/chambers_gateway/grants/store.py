"""Stores the terms that each grant points to, and the matters that each thread has opened."""

import time
from collections import Counter
from collections.abc import Collection

import sqlalchemy as sa
from cachetools import TTLCache

from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Grant
from chambers_core.database import Database
from chambers_core.errors import Conflict, Unauthenticated
from chambers_gateway.access import filings
from chambers_gateway.access.policy import Actor
from chambers_gateway.grants.terms import RunTerms, from_thread_key
from chambers_gateway.tables import opened_matters, runs
from chambers_vfs.ops import Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Caller, Run

RENEWABLE_SECONDS = 24 * 3600
_RETENTION_SECONDS = 30 * 24 * 3600
_CACHE_SIZE = 4096


class GrantStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Terms never change, so any replica may cache them.
        self._cache: TTLCache[tuple[str, str], RunTerms] = TTLCache(_CACHE_SIZE, Grant.LIFETIME_SECONDS)

    async def save(self, terms: RunTerms, attachments: Collection[Path]) -> None:
        await self._database.write(_save, terms, attachments)

    async def delete_expired(self) -> None:
        """A run that is resumed after this simply opens a new grant."""
        delete = runs.delete().where(runs.c.renewable_until < time.time() - _RETENTION_SECONDS)
        await self._database.write(lambda connection: connection.execute(delete).rowcount)

    async def load_terms(self, firm: str, run_id: str) -> RunTerms:
        if (terms := self._cache.get((firm, run_id))) is None:
            row = await self._database.read(_find_run, firm, run_id)
            terms = self._cache[firm, run_id] = RunTerms.model_validate_json(row.terms)
        return terms

    async def check_renewable(self, firm: str, run_id: str) -> int:
        """Return how many more seconds the run may continue without its person. Raises if there are none."""
        row = await self._database.read(_find_run, firm, run_id)
        if (seconds := int(row.renewable_until - time.time())) <= 0:
            raise Unauthenticated(
                "The run has gone on for 24 hours; its person must come back to continue it."
            )
        return seconds

    async def load_actor(self, terms: RunTerms) -> Actor:
        """Return the run as an actor, with its current reach."""
        key = terms.thread_key
        opened = await self.opened_matters(terms.person, [key]) if terms.scope is Scope.FIRM else {}
        reach = terms.reach(opened.get(key, ()))
        run = Run(id=terms.run_id, agent=terms.agent, reach=reach, direct_structure=terms.direct_structure)
        return Actor(Caller(person=terms.person, run=run), terms.access, key)

    async def opened_matters(self, person: Person, thread_keys: Collection[str]) -> dict[str, list[str]]:
        """Return the matters that each of the person's threads opened."""
        return await self._database.read(_find_opened, person, thread_keys)

    async def openers(self, firm: str, matter: str) -> dict[str, int]:
        """Return the id of each thread (or threadless run) that opened the matter, and how many it opened."""
        threads = sa.select(opened_matters.c.thread).filter_by(firm=firm)
        query = threads.where(opened_matters.c.thread.in_(threads.filter_by(matter=matter).correlate(None)))
        keys = await self._database.read(lambda connection: connection.scalars(query).all())
        return Counter(map(from_thread_key, keys))

    async def record_opened(self, caller: Caller, matter: str) -> None:
        """Record that the caller's thread opened a matter."""
        if caller.run:
            terms = await self.load_terms(caller.person.firm, caller.run.id)
            await self._database.write(_insert_opened, terms.person, terms.thread_key, matter)


def _save(connection: sa.Connection, terms: RunTerms, attachments: Collection[Path]) -> None:
    key = {"firm": terms.person.firm, "id": terms.run_id}
    until = time.time() + RENEWABLE_SECONDS
    stored = connection.scalar(sa.select(runs.c.terms).filter_by(**key))
    if stored is None:
        connection.execute(runs.insert().values(**key, terms=terms.model_dump_json(), renewable_until=until))
    elif _without_name(RunTerms.model_validate_json(stored)) == _without_name(terms):
        connection.execute(runs.update().filter_by(**key).values(renewable_until=until))
    else:
        raise Conflict("That run id is in use on other terms; give each run its own.")
    filings.attach(connection, terms.person, terms.thread_key, attachments)


def _without_name(terms: RunTerms) -> dict[str, object]:
    """A person who has changed their name may still continue their run."""
    return dict(terms) | {"person": terms.person.model_dump(exclude={"name"})}


def _find_run(connection: sa.Connection, firm: str, run_id: str) -> sa.Row[str, float]:
    query = sa.select(runs.c.terms, runs.c.renewable_until).filter_by(firm=firm, id=run_id)
    if (row := connection.execute(query).first()) is None:
        raise Unauthenticated("The gateway has no record of that run; open a grant for it first.")
    return row


def _find_opened(connection: sa.Connection, person: Person, threads: Collection[str]) -> dict[str, list[str]]:
    query = sa.select(opened_matters).filter_by(firm=person.firm, person=person.id)
    opened: dict[str, list[str]] = {}
    for row in connection.execute(query.where(opened_matters.c.thread.in_(threads))):
        opened.setdefault(row.thread, []).append(row.matter)
    return opened


def _insert_opened(connection: sa.Connection, person: Person, thread: str, matter: str) -> None:
    if matter not in _find_opened(connection, person, [thread]).get(thread, ()):
        connection.execute(
            opened_matters.insert().values(firm=person.firm, person=person.id, thread=thread, matter=matter)
        )
