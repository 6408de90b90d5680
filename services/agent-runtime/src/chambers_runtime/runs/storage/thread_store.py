"""Queries on threads. Each public function is passed to `Database.read` or `Database.write`."""

import json
import time
from collections.abc import Mapping
from dataclasses import dataclass

import sqlalchemy as sa
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core import requests, search
from chambers_core.auth.people import Person
from chambers_core.errors import Conflict, NotFound
from chambers_core.words import query_words, words_in
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.runs.storage.records import (
    RunRecord,
    ThreadRecord,
    match_parameters,
    runs,
    saves,
    threads,
)
from chambers_vfs.kit import MatterCall

FINISHED_RETENTION_SECONDS = 24 * 3600
"""How long a client can still attach to a finished run whose agent keeps no thread."""

NOT_FOUND = "You have no thread with that id; list your threads, or begin a new one."

_SELECT_THREADS = sa.select(*(each for each in threads.c if each.name != "prompt"), runs.c.state).join_from(
    threads, runs, sa.and_(runs.c.firm == threads.c.firm, runs.c.id == threads.c.last_run)
)
_SELECT_THREAD = _SELECT_THREADS.where(*match_parameters(threads, "firm person id"))
_SELECT_ANSWER = sa.select(saves.c.said).where(*match_parameters(saves, "firm run")).order_by(saves.c.number)
_SELECT_SEARCH_ROW = sa.select(runs.c.search_row).where(*match_parameters(runs, "firm id"))
_INSERT_THREAD = threads.insert()
_UPDATE_IF_UNCHANGED = threads.update().where(*match_parameters(threads, "firm id turns", prefix="expected_"))


@dataclass(frozen=True)
class ThreadFilter:
    agent: str = ""
    scope_ref: str = ""
    query: str = ""


def get(
    connection: sa.Connection, person: Person, thread_id: str, *, include_temporary: bool = False
) -> ThreadRecord:
    key = {"firm": person.firm, "person": person.id, "id": thread_id}
    row = connection.execute(_SELECT_THREAD, key).first() if thread_id.isalnum() else None
    if row is None or (row.expires_at is not None and not include_temporary):
        raise NotFound(NOT_FOUND)
    return ThreadRecord.from_row(row)


def list_latest(
    connection: sa.Connection,
    person: Person,
    filters: ThreadFilter,
    before: tuple[float, str] | None,
    limit: int,
) -> list[ThreadRecord]:
    order = threads.c.updated_at, threads.c.id
    query = _SELECT_THREADS.where(
        threads.c.firm == person.firm, threads.c.person == person.id, threads.c.expires_at.is_(None)
    )
    for column, value in ((threads.c.agent, filters.agent), (threads.c.scope_ref, filters.scope_ref)):
        if value:
            query = query.where(column == value if value.isprintable() else sa.false())
    if filters.query.strip():
        turns = runs.alias()
        # Each turn is indexed separately, and the words may be in different turns.
        for word in query_words(filters.query) or [""]:
            has_word = search.matches(connection, turns.c.search_row, (person.firm, person.id), word)
            query = query.where(threads.c.id.in_(sa.select(turns.c.thread).where(has_word)))
    if before:
        query = query.where(sa.tuple_(*order) < before)
    query = query.order_by(*(each.desc() for each in order)).limit(limit)
    return [ThreadRecord.from_row(row) for row in connection.execute(query)]


def get_transcript(connection: sa.Connection, thread: ThreadRecord) -> list[tuple[str, str]]:
    """Returns each turn's message and the agent's answer.

    Tool calls and results are left out, because they may come from namespaces that the reader cannot access.
    """
    query = sa.select(runs.c.id, runs.c.turn).filter_by(firm=thread.firm, thread=thread.id)
    return [
        (pb.Turn.FromString(row.turn).message, _get_answer(connection, thread.firm, row.id))
        for row in connection.execute(query.order_by(runs.c.number)).all()
    ]


def add_turn(connection: sa.Connection, thread: ThreadRecord, prompt: PromptText, run: RunRecord) -> None:
    """Creates the thread, or updates it if no other turn has been added since it was read."""
    changes = {
        "last_run": run.id,
        "turns": run.number,
        "updated_at": time.time(),
        "from_inbox": thread.from_inbox,
        "matters": json.dumps(sorted(run.progress.memory.footprint.matters)),
    }
    if thread.turns == 0:
        row = {name: value for name, value in vars(thread).items() if name in threads.c}
        connection.execute(
            _INSERT_THREAD, row | changes | {"scope": thread.scope.value, "prompt": to_json(prompt)}
        )
        return
    expected = {"expected_firm": thread.firm, "expected_id": thread.id, "expected_turns": thread.turns}
    if not connection.execute(_UPDATE_IF_UNCHANGED, expected | changes).rowcount:
        raise Conflict("Another turn of this thread has just begun; wait for its run to end.")


def end_turn(connection: sa.Connection, run: RunRecord) -> None:
    """Indexes the turn for search or, if the agent keeps no thread, sets the thread's expiry."""
    if not run.start.thread_id:
        update = threads.update().filter_by(firm=run.firm, id=run.thread)
        connection.execute(update.values(expires_at=time.time() + FINISHED_RETENTION_SECONDS))
        return
    row = connection.scalar(_SELECT_SEARCH_ROW, {"firm": run.firm, "id": run.id})
    words = words_in(f"{run.turn.message} {_get_answer(connection, run.firm, run.id)}")
    search.add(connection, (run.firm, run.person), {row: words})


def delete_expired(connection: sa.Connection) -> None:
    connection.execute(threads.delete().where(threads.c.expires_at < time.time()))


def find_by_matter(connection: sa.Connection, call: MatterCall) -> dict[ThreadRecord, bool]:
    """Maps everyone's threads that touched a matter to whether they are about that matter alone."""
    openers, readers = (_add_thread_ids(connection, call.firm, each) for each in (call.openers, call.readers))
    linked = {*openers, *readers}
    candidate = threads.c.matters.contains(json.dumps(call.matter), autoescape=True) | threads.c.id.in_(
        linked
    )
    rows = connection.execute(_SELECT_THREADS.where(threads.c.firm == call.firm, candidate))
    return {
        thread: thread.matters <= {call.matter}
        and (thread.scope_ref == call.matter or thread.id in linked)
        and not openers.get(thread.id)
        # An inbox file that was never filed can belong to any client.
        and not readers.get(thread.id, thread.from_inbox)
        for thread in map(ThreadRecord.from_row, rows)
        if call.matter in thread.matters or thread.id in linked
    }


def erase_matter(connection: sa.Connection, call: MatterCall) -> None:
    """Deletes every thread that touched a matter. An active run stops at its next save."""
    for thread in find_by_matter(connection, call):
        search.remove_all(
            connection, sa.select(runs.c.search_row).filter_by(firm=call.firm, thread=thread.id)
        )
        connection.execute(threads.delete().filter_by(firm=call.firm, id=thread.id))
    requests.forget(connection, call.firm, call.path)
    for reader in call.readers:
        # The thread's first run may have read the file without having been saved yet.
        requests.forget(connection, call.firm, f"threads://{reader}")


def _add_thread_ids(connection: sa.Connection, firm: str, by_id: Mapping[str, bool]) -> Mapping[str, bool]:
    """The gateway knows a temporary thread by its run's id, so this adds the thread's own id for each."""
    query = sa.select(runs.c.id, runs.c.thread).filter_by(firm=firm).where(runs.c.id.in_(by_id))
    return {**by_id, **{row.thread: by_id[row.id] for row in connection.execute(query)}}


def _get_answer(connection: sa.Connection, firm: str, run_id: str) -> str:
    texts = connection.scalars(_SELECT_ANSWER, {"firm": firm, "run": run_id})
    return b"\n\n".join(filter(None, texts)).decode()
