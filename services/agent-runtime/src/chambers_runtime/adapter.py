"""The adapter for the `threads` namespace."""

from collections.abc import AsyncIterator
from functools import partial
from typing import ClassVar

from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound
from chambers_runtime.runs.storage import thread_store
from chambers_runtime.runs.storage.records import ThreadRecord
from chambers_runtime.runs.threads import BAD_PAGE_TOKEN, VisibleThreads
from chambers_vfs.grants import Grants
from chambers_vfs.kit import Adapter, Call, Entry, File, Listing, MatterCall, NoOptions, Op, Page, Scope

PAGE_CHARACTERS = 40_000


class ThreadsAdapter(Adapter):
    name = "threads"
    scope = Scope.USER
    owner = "agent-runtime"
    description = "The person's conversations with agents, at threads://<person>/<id>."
    guidance: ClassVar = {
        Op.LIST: "The latest comes first. Only those about matters that you can reach are listed.",
        Op.READ: "Gives what was said, without the agent's calls. It may be out of date, or wrong.",
    }

    def __init__(self, database: Database, grants: Grants) -> None:
        self._database = database
        self._grants = grants

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        if len(call.path.rest) != 1:
            raise NotFound(f"That is not a thread's path; list threads://{call.path.scope_ref} for them.")
        thread = await self._visible_to(call).get(call.path.rest[0])
        if page_token and not (page_token.isdecimal() and len(page_token) < 12):
            raise Invalid(BAD_PAGE_TOKEN)
        text = "\n\n".join(
            f"## {speaker}\n\n{words}"
            for asked, answered in await self._database.read(thread_store.get_transcript, thread)
            for speaker, words in ((call.caller.person.name, asked), (thread.agent, answered))
            if words.strip()
        )
        start = int(page_token or 0)
        end = start + PAGE_CHARACTERS
        return Page(
            text=text[start:end],
            version=str(thread.turns),
            next_page_token=str(end) if end < len(text) else "",
        )

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        if call.path.rest:
            raise NotFound(f"Nothing lies under that path; list threads://{call.path.scope_ref}.")
        filters = thread_store.ThreadFilter(query=query)
        threads, token = await self._visible_to(call).list_page(filters, page_token)
        return Listing(entries=[_to_entry(call, thread) for thread in threads], next_page_token=token)

    async def export(self, call: MatterCall) -> AsyncIterator[File]:
        found = await self._database.read(thread_store.find_by_matter, call)
        for thread in filter(found.get, found):
            transcript = await self._database.read(thread_store.get_transcript, thread)
            content = {
                "title": thread.title,
                "person": thread.person,
                "agent": thread.agent,
                "updated": thread.updated_iso,
                "turns": [{"asked": asked, "answered": answered} for asked, answered in transcript],
            }
            yield File.of_json(f"{thread.id}.json", content)
        if withheld := [{"id": each.id, "person": each.person} for each in found if not found[each]]:
            why = "These threads are not about this matter alone, so they may hold other clients' affairs."
            yield File.of_json("withheld.json", {"why": why, "threads": withheld})

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(thread_store.erase_matter, call)

    def _visible_to(self, call: Call) -> VisibleThreads:
        check, run = partial(self._grants.matters_of_ticket, call.ticket), call.caller.run
        return VisibleThreads(self._database, call.caller.person, check, run.reach if run else None)


def _to_entry(call: Call, thread: ThreadRecord) -> Entry:
    details = {"agent": thread.agent, "updated": thread.updated_iso}
    if thread.scope_ref:
        details[thread.scope] = thread.scope_ref
    return Entry(path=call.path / thread.id, title=thread.title, version=str(thread.turns), details=details)
