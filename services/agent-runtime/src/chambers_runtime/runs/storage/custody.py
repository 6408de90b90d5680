"""The threads that touched a matter, whoever's they are."""

import json
from collections.abc import Mapping

import sqlalchemy as sa

from chambers_core import requests, search
from chambers_runtime.runs.storage import threads as store
from chambers_runtime.runs.storage.records import ThreadRecord
from chambers_runtime.runs.storage.tables import runs, threads
from chambers_vfs.kit import MatterCall


def touching(connection: sa.Connection, call: MatterCall) -> dict[ThreadRecord, bool]:
    """Each thread, and whether it is about this matter and no other."""
    openers, readers = (_by_thread(connection, call.firm, each) for each in (call.openers, call.readers))
    tied = {*openers, *readers}
    named = threads.c.matters.contains(json.dumps(call.matter), autoescape=True) | threads.c.id.in_(tied)
    found = map(
        ThreadRecord.from_row, connection.execute(store.RECORDS.where(threads.c.firm == call.firm, named))
    )
    return {
        each: each.matters <= {call.matter}
        and (each.scope_ref == call.matter or each.id in tied)
        and not openers.get(each.id)
        # An inbox file that was never filed can be any client's.
        and not readers.get(each.id, each.from_inbox)
        for each in found
        if call.matter in each.matters or each.id in tied
    }


def transcript(connection: sa.Connection, thread: ThreadRecord) -> dict[str, object]:
    """Without calls and their results, which may come from the firm's own namespaces."""
    return {
        "title": thread.title,
        "person": thread.person,
        "agent": thread.agent,
        "updated": thread.updated_iso,
        "turns": [{"asked": asked, "answered": said} for asked, said in store.exchanges(connection, thread)],
    }


def erase(connection: sa.Connection, call: MatterCall) -> None:
    """A run that is going stops at its next save."""
    for thread in touching(connection, call):
        search.remove_all(
            connection, sa.select(runs.c.search_row).filter_by(firm=call.firm, thread=thread.id)
        )
        connection.execute(threads.delete().filter_by(firm=call.firm, id=thread.id))
    requests.forget(connection, call.firm, call.path)
    for reader in call.readers:
        # Its first run may have read the file, and not have been saved yet.
        requests.forget(connection, call.firm, f"threads://{reader}")


def _by_thread(connection: sa.Connection, firm: str, by_id: Mapping[str, bool]) -> Mapping[str, bool]:
    """The gateway knows a thread that is not kept by its run's id."""
    query = sa.select(runs.c.id, runs.c.thread).filter_by(firm=firm).where(runs.c.id.in_(by_id))
    return {**by_id, **{row.thread: by_id[row.id] for row in connection.execute(query)}}
