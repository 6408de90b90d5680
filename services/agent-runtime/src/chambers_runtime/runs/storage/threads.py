"""Transactions on threads. Each is given to `Database.read` or `Database.write`."""

import json
import time
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core import search
from chambers_core.auth.people import Person
from chambers_core.errors import Conflict, NotFound
from chambers_core.words import query_words, words_in
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.runs.storage.records import RunRecord, ThreadRecord
from chambers_runtime.runs.storage.tables import matching, runs, saves, threads

KEPT_AFTER_END_SECONDS = 24 * 3600
"""How long the run of an agent that keeps no thread can still be attached to."""

MISSING = "You have no thread with that id; list your threads, or begin a new one."

RECORDS = sa.select(*(each for each in threads.c if each.name != "prompt"), runs.c.state).join_from(
    threads, runs, sa.and_(runs.c.firm == threads.c.firm, runs.c.id == threads.c.last_run)
)
_KEPT = threads.c.expires_at.is_(None)
_ONE = RECORDS.where(*matching(threads, "firm person id"))
_SAID = sa.select(saves.c.said).where(*matching(saves, "firm run")).order_by(saves.c.number)
_ADD = threads.insert()
_AS_READ = threads.update().where(
    *(threads.c[name] == sa.bindparam(f"read_{name}") for name in ("firm", "id", "turns"))
)
_SEARCH_ROW = sa.select(runs.c.search_row).where(*matching(runs, "firm id"))


@dataclass(frozen=True)
class ThreadFilter:
    agent: str = ""
    scope_ref: str = ""
    query: str = ""


def get(connection: sa.Connection, person: Person, thread_id: str, *, kept: bool = True) -> ThreadRecord:
    named = {"firm": person.firm, "person": person.id, "id": thread_id}
    row = connection.execute(_ONE, named).first() if thread_id.isalnum() else None
    if row is None or (kept and row.expires_at is not None):
        raise NotFound(MISSING)
    return ThreadRecord.from_row(row)


def latest(
    connection: sa.Connection,
    person: Person,
    wanted: ThreadFilter,
    before: tuple[float, str] | None,
    limit: int,
) -> list[ThreadRecord]:
    order = threads.c.updated_at, threads.c.id
    query = RECORDS.where(*_of(person), _KEPT).order_by(*(each.desc() for each in order)).limit(limit)
    for column, value in ((threads.c.agent, wanted.agent), (threads.c.scope_ref, wanted.scope_ref)):
        if value:
            query = query.where(column == value if value.isprintable() else sa.false())
    if wanted.query.strip():
        turns = runs.alias()
        # Each turn is indexed alone, and the words may have been said in different ones.
        for word in query_words(wanted.query) or [""]:
            said_in = search.matches(connection, turns.c.search_row, (person.firm, person.id), word)
            query = query.where(threads.c.id.in_(sa.select(turns.c.thread).where(said_in)))
    if before:
        query = query.where(sa.tuple_(*order) < before)
    return [ThreadRecord.from_row(row) for row in connection.execute(query)]


def exchanges(connection: sa.Connection, thread: ThreadRecord) -> list[tuple[str, str]]:
    """What the person said in each turn, and what the agent said to it."""
    query = sa.select(runs.c.id, runs.c.turn).filter_by(firm=thread.firm, thread=thread.id)
    return [
        (pb.Turn.FromString(row.turn).message, _said(connection, thread.firm, row.id))
        for row in connection.execute(query.order_by(runs.c.number)).all()
    ]


def add_turn(connection: sa.Connection, thread: ThreadRecord, prompt: PromptText, run: RunRecord) -> None:
    changes = {
        "last_run": run.id,
        "turns": run.number,
        "updated_at": time.time(),
        "from_inbox": thread.from_inbox,
        "matters": json.dumps(sorted(run.progress.memory.footprint.matters)),
    }
    if thread.turns == 0:
        row = {name: value for name, value in vars(thread).items() if name in threads.c}
        connection.execute(_ADD, row | changes | {"scope": thread.scope.value, "prompt": to_json(prompt)})
        return
    as_read = {"read_firm": thread.firm, "read_id": thread.id, "read_turns": thread.turns}
    if not connection.execute(_AS_READ, as_read | changes).rowcount:
        raise Conflict("Another turn of this thread has just begun; wait for its run to end.")


def end_turn(connection: sa.Connection, run: RunRecord) -> None:
    if not run.start.thread_id:
        expiry = threads.update().filter_by(firm=run.firm, id=run.thread)
        connection.execute(expiry.values(expires_at=time.time() + KEPT_AFTER_END_SECONDS))
        return
    row = connection.scalar(_SEARCH_ROW, {"firm": run.firm, "id": run.id})
    words = words_in(f"{run.turn.message} {_said(connection, run.firm, run.id)}")
    search.add(connection, (run.firm, run.person), {row: words})


def purge(connection: sa.Connection) -> None:
    connection.execute(threads.delete().where(threads.c.expires_at < time.time()))


def _said(connection: sa.Connection, firm: str, run_id: str) -> str:
    return b"\n\n".join(filter(None, connection.scalars(_SAID, {"firm": firm, "run": run_id}))).decode()


def _of(person: Person) -> tuple[sa.ColumnElement[bool], ...]:
    return threads.c.firm == person.firm, threads.c.person == person.id
