"""Once an inbox file is filed in a matter, its original is that matter's too, so it keeps to its walls."""

import asyncio
from collections.abc import Awaitable, Collection
from dataclasses import dataclass
from typing import TypeVar

from chambers.vfs.v1.verbs_pb2 import ListResponse
from chambers_core.auth.people import Person
from chambers_core.database import Database
from chambers_gateway import filings
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Rule, matter_of, visibility_of_original
from chambers_vfs.namespaces import INBOX
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Ticket

T = TypeVar("T")


@dataclass(frozen=True)
class Inboxes:
    database: Database
    catalogue: LiveCatalogue
    membership: Membership

    async def filing(self, ticket: Ticket, write: Awaitable[T]) -> T:
        """Make the write, and note any inbox files that it brings into its matter."""
        if not _originals(ticket) or not (namespace := self.catalogue.namespace(ticket.path.namespace)):
            return await write

        async def noted() -> T:
            response = await write
            await self.note_filed(ticket, matter_of(ticket.path, namespace))
            return response

        # Walls and erasure find an original by this record, so a caller who gives up must not prevent it.
        return await asyncio.shield(noted())

    async def note_filed(self, ticket: Ticket, matter: str) -> None:
        """After a write to the matter has succeeded."""
        if matter and (originals := _originals(ticket)):
            await self.database.write(filings.note, ticket.caller.person.firm, matter, originals)

    async def catch_up(self, admin: Person, matter: str) -> None:
        """The answer to the write that opened the matter may never have reached the gateway."""
        if originals := await self.membership.opened_with(admin, matter):
            await self.database.write(filings.note, admin.firm, matter, originals)

    async def rules(self, person: Person, paths: Collection[Path]) -> dict[Path, Rule]:
        """Whether the person may still see each of these files in their own inbox."""
        matters = await self.database.read(filings.matters_of, person, paths)
        standings = await self.membership.standings(person, set[str]().union(*matters.values()))
        return {path: visibility_of_original({standings[each] for each in matters[path]}) for path in paths}

    async def sifted(self, person: Person, listing: ListResponse) -> ListResponse:
        """A page of an inbox, less what the person may no longer see."""
        entries = {Path.parse(each.path): each for each in listing.entries}
        rules = await self.rules(person, entries)
        if Rule.MEMBERSHIP_UNKNOWN in rules.values():
            raise denial(Rule.MEMBERSHIP_UNKNOWN)
        shown = [entry for path, entry in entries.items() if rules[path] is Rule.ALLOWED]
        return ListResponse(entries=shown, next_page_token=listing.next_page_token)


def _originals(ticket: Ticket) -> list[filings.Original]:
    in_inbox = (source for source in ticket.sources if source.scope_ref == INBOX and source.rest)
    return [filings.Original(ticket.caller.person.id, each) for each in in_inbox]
