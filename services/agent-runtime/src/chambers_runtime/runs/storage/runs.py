"""Transactions on runs. Each is given to `Database.read` or `Database.write`."""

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
from chambers_runtime.runs.storage import threads as thread_store
from chambers_runtime.runs.storage.records import (
    ApprovalDecision,
    RunRecord,
    RunStatus,
    SavedThread,
    SaveRecord,
    ThreadRecord,
)
from chambers_runtime.runs.storage.tables import matching, runs, saves, threads

PAGE_BYTES = 2**20
MOVED = "Another runtime has taken the run over; attach to it again."

# Built once, since they run at every step or turn.
_HELD = runs.update().where(
    *(runs.c[name] == sa.bindparam(f"held_{name}") for name in ("firm", "id", "epoch"))
)
_GOING = _HELD.where(runs.c.state == RunStatus.RUNNING.value)
_ADD_SAVE = saves.insert()
_ADD_RUN = runs.insert()
_FIND = sa.select(runs).where(*matching(runs, "firm id"))
_PROMPT = sa.select(threads.c.prompt).where(*matching(threads, "firm id"))
_PAST = sa.select(saves.c.readings).where(*matching(saves, "firm thread")).order_by(saves.c.number)
_READINGS = _PAST.where(saves.c.readings != b"[]")
_RESTART = sa.select(sa.func.coalesce(sa.func.max(saves.c.number), 0)).where(
    *matching(saves, "firm thread"), saves.c.restarts
)
_ENTRIES = _PAST.with_only_columns(saves.c.entries).where(
    saves.c.number >= _RESTART.correlate(None).scalar_subquery()
)
_SIGNALS = sa.select(runs.c.id, runs.c.epoch, runs.c.cancel_asked, runs.c.watched_at).where(
    runs.c.firm.in_(sa.bindparam("firms")), runs.c.id.in_(sa.bindparam("ids"))
)


def find(connection: sa.Connection, person: Person, run_id: str) -> RunRecord | None:
    row = connection.execute(_FIND, {"firm": person.firm, "id": run_id}).first() if run_id.isalnum() else None
    return RunRecord.from_row(row) if row and row.person == person.id else None


def get(connection: sa.Connection, person: Person, run_id: str) -> RunRecord:
    # Someone else's run reads the same as none, so that an id gives nothing away.
    if (run := find(connection, person, run_id)) is None:
        raise NotFound("You have no run with that id; give the one from its `start` event.")
    return run


def of_thread(connection: sa.Connection, thread: ThreadRecord, number: int) -> RunRecord:
    query = sa.select(runs).filter_by(firm=thread.firm, thread=thread.id, number=number)
    return RunRecord.from_row(connection.execute(query).one())


def past(connection: sa.Connection, firm: str, thread: str) -> SavedThread:
    own = {"firm": firm, "thread": thread}
    return SavedThread(
        PromptText(**from_json(connection.scalar(_PROMPT, {"firm": firm, "id": thread}))),
        list(connection.scalars(_ENTRIES, own).all()),
        list(connection.scalars(_READINGS, own).all()),
    )


def begin(
    connection: sa.Connection, thread: ThreadRecord, prompt: PromptText, run: RunRecord, first: SaveRecord
) -> None:
    """`thread` is as it was read, or new if it has had no turn."""
    if connection.execute(_FIND, {"firm": run.firm, "id": run.id}).first():
        raise Conflict("That request_id has just begun a run; send the turn again to follow it.")
    # A thread that was given a matter's inbox file is erased by its own id.
    _refuse_erased(connection, run, [*run.progress.memory.footprint.matters, thread.id])
    thread_store.add_turn(connection, thread, prompt, run)
    connection.execute(_ADD_RUN, run.to_row() | {"search_row": int(run.id[:15], 16)})
    connection.execute(_ADD_SAVE, _row(run, first))


def save(
    connection: sa.Connection,
    run: RunRecord,
    added: SaveRecord,
    changes: dict[str, Any],
    matters: Collection[str] | None,
) -> None:
    """`changes` are to the run's row. `matters` are the thread's, if it has touched a new one."""
    if not connection.execute(_GOING, _holding(run) | changes).rowcount:
        raise Unavailable(MOVED)
    connection.execute(_ADD_SAVE, _row(run, added))
    if matters:
        _refuse_erased(connection, run, matters)
        touched = threads.update().filter_by(firm=run.firm, id=run.thread)
        connection.execute(touched.values(matters=json.dumps(sorted(matters))))
    if changes["state"] == RunStatus.FINISHED:
        thread_store.end_turn(connection, run)


def claim(
    connection: sa.Connection, person: Person, run_id: str, until: float, *, even_paused: bool = False
) -> tuple[RunRecord, SavedThread] | None:
    """Takes the lease of a run that nobody holds."""
    run = get(connection, person, run_id)
    if not (run.is_unheld or (even_paused and run.state is RunStatus.PAUSED)):
        return None
    _change(connection, run, epoch=run.epoch + 1, lease_until=until, state=RunStatus.RUNNING.value)
    return get(connection, person, run_id), past(connection, run.firm, run.thread)


def lease(connection: sa.Connection, held: Sequence[RunRecord], until: float) -> None:
    connection.execute(_GOING, [_holding(run) | {"lease_until": until} for run in held])


def signals(connection: sa.Connection, held: Sequence[RunRecord]) -> Sequence[sa.Row[str, int, bool, float]]:
    """What other replicas have done to these runs, or asked of them."""
    named = {"firms": list({run.firm for run in held}), "ids": [run.id for run in held]}
    return connection.execute(_SIGNALS, named).all()


def ask_to_cancel(connection: sa.Connection, run: RunRecord) -> None:
    _change(connection, run, cancel_asked=True)


def note_watched(connection: sa.Connection, run: RunRecord) -> None:
    _change(connection, run, watched_at=time.time())


def decide(
    connection: sa.Connection, person: Person, run_id: str, call_id: str, decision: ApprovalDecision
) -> RunRecord:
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
    _change(connection, run, progress=to_json(progress), state=run.state.value, lease_until=run.lease_until)
    return run


def events(connection: sa.Connection, run: RunRecord, after: int) -> list[pb.StreamResponse]:
    """About a page of the saved events, from the one that holds what follows `after`."""
    found: list[pb.StreamResponse] = []
    room, position = PAGE_BYTES, after
    query = sa.select(saves.c.position, saves.c.events).filter_by(firm=run.firm, run=run.id)
    while row := connection.execute(
        query.where(saves.c.position > position).order_by(saves.c.position, saves.c.number).limit(1)
    ).first():
        position = row.position
        for event in pb.Reply.FromString(row.events).events:
            if event.position > after:
                found.append(event)
                if (room := room - event.ByteSize()) < 0:
                    return found
    return found


def _refuse_erased(connection: sa.Connection, run: RunRecord, matters: Collection[str]) -> None:
    check_not_erased(connection, run.firm, (f"threads://{matter}" for matter in matters))


def _change(connection: sa.Connection, run: RunRecord, **changes: object) -> None:
    connection.execute(runs.update().filter_by(firm=run.firm, id=run.id).values(changes))


def _holding(run: RunRecord) -> dict[str, object]:
    return {"held_firm": run.firm, "held_id": run.id, "held_epoch": run.epoch}


def _row(run: RunRecord, added: SaveRecord) -> dict[str, object]:
    return vars(added) | {"firm": run.firm, "thread": run.thread, "run": run.id}
