"""A thread as a page redraws it: each turn, then its run's events."""

import re

import sqlalchemy as sa

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import Invalid
from chambers_runtime.runs.storage import runs as store
from chambers_runtime.runs.storage.records import RunStatus, ThreadRecord
from chambers_runtime.runs.threads.access import BAD_TOKEN

_TOKEN = re.compile(r"([1-9][0-9]{0,8})_([0-9]{1,16})")


def described(thread: ThreadRecord) -> pb.Thread:
    message = pb.Thread(id=thread.id, agent=thread.agent, scope_ref=thread.scope_ref, title=thread.title)
    message.update_time.FromMilliseconds(int(thread.updated_at * 1000))
    message.active_run_id = thread.last_run if thread.is_busy else ""
    return message


def page_of(connection: sa.Connection, thread: ThreadRecord, page_token: str) -> pb.GetThreadResponse:
    if not (place := _TOKEN.fullmatch(page_token or "1_0")):
        raise Invalid(BAD_TOKEN)
    first, after = map(int, place.groups())
    page, size = pb.GetThreadResponse(thread=described(thread)), 0
    for number in range(first, thread.turns + 1):
        if size > store.PAGE_BYTES:
            page.next_page_token = f"{number}_0"
            break
        run = store.of_thread(connection, thread, number)
        if after == 0:
            size += page.messages.add(id=f"{run.id}-turn", user=run.turn).ByteSize()
        events = store.events(connection, run, after)
        reply = pb.Reply(events=[event for event in events if not event.HasField("data_rewind")])
        if events and events[-1].position < run.position:
            page.next_page_token = f"{number}_{events[-1].position}"
        elif run.state is not RunStatus.RUNNING:
            reply.events.add(position=run.position, finish=run.progress.finish())
        size += page.messages.add(id=run.id, assistant=reply).ByteSize()
        if page.next_page_token:
            break
        after = 0
    return page
