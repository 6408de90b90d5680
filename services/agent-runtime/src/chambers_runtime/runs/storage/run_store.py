"""Queries on runs. Each public function is passed to `Database.read` or `Database.write`."""

import json
import time
from collections.abc import Collection, Sequence
from typing import Any

import sqlalchemy as sa
from pydantic_core import from_json, to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.errors import Conflict, NotFound, Unavailable
from chambers_core.requests import check_not_erased
from chambers_runtime.framework.prompts import PromptText
from chambers_runtime.runs.storage import thread_store
from chambers_runtime.runs.storage.records import (
    ApprovalDecision,
    RunRecord,
    RunStatus,
    SavedThread,
    SaveRecord,
    ThreadRecord,
    match_parameters,
    runs,
    saves,
    threads,
)

PAGE_BYTES = 2**20
TAKEN_OVER = "Another runtime has taken the run over; attach to it again."

# These are built once, because they run at every step or turn.
_UPDATE_IF_HELD = runs.update().where(
    *match_parameters(runs, "firm id epoch", prefix="held_"), runs.c.state == RunStatus.RUNNING.value
)
_INSERT_SAVE = saves.insert()
_INSERT_RUN = runs.insert()
_SELECT_RUN = sa.select(runs).where(*match_parameters(runs, "firm id"))
_SELECT_PROMPT = sa.select(threads.c.prompt).where(*match_parameters(threads, "firm id"))
_SELECT_SAVES = sa.select(saves).where(*match_parameters(saves, "firm thread")).order_by(saves.c.number)
_SELECT_READINGS = _SELECT_SAVES.with_only_columns(saves.c.readings).where(saves.c.readings != b"[]")
_SELECT_LAST_RESTART = sa.select(sa.func.coalesce(sa.func.max(saves.c.number), 0)).where(
    *match_parameters(saves, "firm thread"), saves.c.restarts
)
_SELECT_ENTRIES = _SELECT_SAVES.with_only_columns(saves.c.entries).where(
    saves.c.number >= _SELECT_LAST_RESTART.correlate(None).scalar_subquery()
)
_SELECT_SIGNALS = sa.select(runs.c.id, runs.c.epoch, runs.c.cancel_asked, runs.c.watched_at).where(
    runs.c.firm.in_(sa.bindparam("firms")), runs.c.id.in_(sa.bindparam("ids"))
)


def find(connection: sa.Connection, person: Person, run_id: str) -> RunRecord | None:
    key = {"firm": person.firm, "id": run_id}
    row = connection.execute(_SELECT_RUN, key).first() if run_id.isalnum() else None
    return RunRecord.from_row(row) if row and row.person == person.id else None


def get(connection: sa.Connection, person: Person, run_id: str) -> RunRecord:
    # Someone else's run gives the same error as a missing one, so that an id reveals nothing.
    if (run := find(connection, person, run_id)) is None:
        raise NotFound("You have no run with that id; give the one from its `start` event.")
    return run


def get_by_number(connection: sa.Connection, thread: ThreadRecord, number: int) -> RunRecord:
    query = sa.select(runs).filter_by(firm=thread.firm, thread=thread.id, number=number)
    return RunRecord.from_row(connection.execute(query).one())


def load_saved_thread(connection: sa.Connection, firm: str, thread: str) -> SavedThread:
    key = {"firm": firm, "thread": thread}
    return SavedThread(
        PromptText(**from_json(connection.scalar(_SELECT_PROMPT, {"firm": firm, "id": thread}))),
        connection.scalars(_SELECT_ENTRIES, key).all(),
        connection.scalars(_SELECT_READINGS, key).all(),
    )


def create(
    connection: sa.Connection, thread: ThreadRecord, prompt: PromptText, run: RunRecord, first: SaveRecord
) -> None:
    """Stores a new run. `thread` is as it was read, or is new if it has had no turn."""
    if connection.execute(_SELECT_RUN, {"firm": run.firm, "id": run.id}).first():
        raise Conflict("That request_id has just begun a run; send the turn again to follow it.")
    # A thread that was given a matter's inbox file is marked as erased under its own id.
    _check_not_erased(connection, run, [*run.progress.memory.footprint.matters, thread.id])
    thread_store.add_turn(connection, thread, prompt, run)
    connection.execute(_INSERT_RUN, run.to_row() | {"search_row": int(run.id[:15], 16)})
    _insert_save(connection, run, first)


def save(
    connection: sa.Connection,
    run: RunRecord,
    added: SaveRecord,
    changes: dict[str, Any],
    matters: Collection[str] | None,
) -> None:
    """`changes` apply to the run's row. `matters` are all the thread's, given if it has touched a new one."""
    if not connection.execute(_UPDATE_IF_HELD, _lease_key(run) | changes).rowcount:
        raise Unavailable(TAKEN_OVER)
    _insert_save(connection, run, added)
    if matters:
        _check_not_erased(connection, run, matters)
        update = threads.update().filter_by(firm=run.firm, id=run.thread)
        connection.execute(update.values(matters=json.dumps(sorted(matters))))
    if changes["state"] == RunStatus.FINISHED:
        thread_store.end_turn(connection, run)


def claim(
    connection: sa.Connection, person: Person, run_id: str, until: float, *, even_paused: bool = False
) -> tuple[RunRecord, SavedThread] | None:
    """Takes the lease of a run that no replica holds."""
    run = get(connection, person, run_id)
    if not (run.is_orphaned or (even_paused and run.state is RunStatus.PAUSED)):
        return None
    _update(connection, run, epoch=run.epoch + 1, lease_until=until, state=RunStatus.RUNNING.value)
    return get(connection, person, run_id), load_saved_thread(connection, run.firm, run.thread)


def set_leases(connection: sa.Connection, held: Sequence[RunRecord], until: float) -> None:
    connection.execute(_UPDATE_IF_HELD, [_lease_key(run) | {"lease_until": until} for run in held])


def get_signals(
    connection: sa.Connection, held: Sequence[RunRecord]
) -> Sequence[sa.Row[str, int, bool, float]]:
    """Returns the columns that other replicas write to take over, cancel or watch these runs."""
    keys = {"firms": list({run.firm for run in held}), "ids": [run.id for run in held]}
    return connection.execute(_SELECT_SIGNALS, keys).all()


def request_cancel(connection: sa.Connection, run: RunRecord) -> None:
    _update(connection, run, cancel_asked=True)


def mark_watched(connection: sa.Connection, run: RunRecord) -> None:
    _update(connection, run, watched_at=time.time())


def decide(
    connection: sa.Connection, person: Person, run_id: str, call_id: str, decision: ApprovalDecision
) -> RunRecord:
    """Records a decision. After the last one, the run has an expired lease and is ready to be claimed."""
    run = get(connection, person, run_id)
    progress = run.progress
    if earlier := progress.decisions.get(call_id):
        if earlier.approved != decision.approved:
            raise Conflict("That call has been decided the other way; cancel the run if it must stop.")
        return run
    if run.state is not RunStatus.PAUSED or call_id not in progress.asked:
        raise NotFound("The run is not waiting for that approval; attach to it to see where it stands.")
    progress.decisions[call_id] = decision
    progress.asked.remove(call_id)
    if not progress.asked:
        run.state, run.lease_until = RunStatus.RUNNING, time.time()
    _update(connection, run, progress=to_json(progress), state=run.state.value, lease_until=run.lease_until)
    return run


def get_events(connection: sa.Connection, run: RunRecord, after: int) -> list[pb.StreamResponse]:
    """Returns about one page of the saved events that end after a position."""
    found: list[pb.StreamResponse] = []
    size, position = 0, after
    query = sa.select(saves.c.position, saves.c.events).filter_by(firm=run.firm, run=run.id)
    while row := connection.execute(
        query.where(saves.c.position > position).order_by(saves.c.position, saves.c.number).limit(1)
    ).first():
        position = row.position
        for event in pb.Reply.FromString(row.events).events:
            if event.position > after:
                found.append(event)
                if (size := size + event.ByteSize()) > PAGE_BYTES:
                    return found
    return found


def _check_not_erased(connection: sa.Connection, run: RunRecord, matters: Collection[str]) -> None:
    check_not_erased(connection, run.firm, (f"threads://{matter}" for matter in matters))


def _update(connection: sa.Connection, run: RunRecord, **changes: object) -> None:
    connection.execute(runs.update().filter_by(firm=run.firm, id=run.id).values(changes))


def _insert_save(connection: sa.Connection, run: RunRecord, added: SaveRecord) -> None:
    connection.execute(_INSERT_SAVE, vars(added) | {"firm": run.firm, "thread": run.thread, "run": run.id})


def _lease_key(run: RunRecord) -> dict[str, object]:
    return {"held_firm": run.firm, "held_id": run.id, "held_epoch": run.epoch}
