"""`ExportMatter` and `EraseMatter`: an admin hands over or erases what the adapters hold of a matter."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing, closing
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

from chambers.adapter.v1 import adapter_pb2
from chambers.vfs.v1.custody_pb2 import EraseMatterResponse, ExportMatterResponse
from chambers_core.auth.tokens import Signer
from chambers_core.database import Database
from chambers_core.errors import ChambersError, NotFound, Unavailable
from chambers_core.rpc.channels import Context
from chambers_gateway import filings
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.audit_search import AuditSearch
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.handover import Handover
from chambers_gateway.inboxes import Inboxes
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Rule
from chambers_gateway.proxy import Passage
from chambers_gateway.runs import Runs
from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.results import PIECE_BYTES, File
from chambers_vfs.tickets import Ticket

_LONGEST_SECONDS = 6 * 3600


@dataclass(frozen=True)
class _Order:
    """An export or an erasure that has been allowed."""

    caller: Caller
    attempt: Attempt
    context: Context
    covered: list[str]
    """`matters` is first. It says whether there is such a matter, and erasing it there shuts everyone out."""
    not_covered: list[str]
    pending: list[str]


@dataclass(frozen=True)
class _Ties:
    """What only the gateway knows of a matter."""

    openers: dict[str, int]
    trail: filings.Trail

    def holding(self, path: Path) -> adapter_pb2.Holding:
        holding = adapter_pb2.Holding(path=str(path))
        for thread, count in self.openers.items():
            holding.openers.add(id=thread, opened_others=count > 1)
        for thread, touched_others in self.trail.readers.items():
            holding.readers.add(id=thread, touched_others=touched_others)
        for person, original in self.trail.originals:
            if original.namespace == path.namespace:
                holding.originals.add(person=person, path=str(original))
        return holding


@dataclass(frozen=True)
class Custody:
    database: Database
    catalogue: LiveCatalogue
    membership: Membership
    inboxes: Inboxes
    runs: Runs
    audit: AuditLog
    audit_search: AuditSearch
    signer: Signer

    async def export(
        self, caller: Caller, matter: str, context: Context
    ) -> AsyncGenerator[ExportMatterResponse, None]:
        order = await self._allow(caller, Op.EXPORT, matter, context)
        if order.pending:
            raise Unavailable(_silent(order.pending[0]))
        with closing(Handover()) as handover:
            async with aclosing(self._contents(order)) as contents:
                async for name, data in contents:
                    if ready := await asyncio.to_thread(handover.add, name, data):
                        yield ExportMatterResponse(data=ready)
            about = {
                "firm": caller.person.firm,
                "matter": matter,
                "exported_by": caller.person.id,
                "exported": datetime.now(UTC).isoformat(timespec="seconds"),
                "namespaces": order.covered,
                "not_covered": order.not_covered,
                "sha256": handover.digests,
            }
            manifest = File.of_json("manifest.json", about)
            end = await asyncio.to_thread(
                lambda: handover.add(manifest.name, manifest.content) + handover.close()
            )
        for start in range(0, len(end), PIECE_BYTES):
            yield ExportMatterResponse(data=end[start : start + PIECE_BYTES])
        yield ExportMatterResponse(not_covered=order.not_covered)

    async def erase(self, caller: Caller, matter: str, context: Context) -> EraseMatterResponse:
        order = await self._allow(caller, Op.ERASE, matter, context)
        ties = await self._ties(order)
        failed = await self._erase_everywhere(order, ties)
        # Until the erasure had shut them out, people could still file an original, or give one to a thread.
        while not failed and (now := await self._ties(order)) != ties:
            failed = await self._erase_everywhere(order, ties := now)
        if not failed:
            # An original whose adapter does not erase stays closed.
            gone = [each for each in ties.trail.originals if each.path.namespace in order.covered]
            await self.database.write(filings.forget, caller.person.firm, matter, gone)
        outcome = f"unfinished in {', '.join(sorted(failed))}" if failed else "finished"
        await self.audit.record(replace(order.attempt, detail=outcome), Rule.ALLOWED, durable=True)
        erased = [name for name in order.covered if name not in failed]
        return EraseMatterResponse(erased=erased, not_covered=order.not_covered, failed=failed)

    async def _erase_everywhere(self, order: _Order, ties: _Ties) -> dict[str, str]:
        """Gives the namespaces in which it failed, each with the reason."""
        failed = {name: _silent(name) for name in order.pending}

        async def erase_in(name: str) -> None:
            passage = self._passage(order, name)
            holding = ties.holding(passage.ticket.path)
            await passage.call(passage.adapter.Erase, adapter_pb2.EraseRequest(holding=holding))

        async def try_in(name: str) -> None:
            try:
                await erase_in(name)
            except ChambersError as error:
                failed[name] = error.message

        try:
            await erase_in(MATTERS)
        except NotFound:
            raise await self._no_such_matter(order) from None
        await asyncio.gather(*map(try_in, order.covered[1:]))
        return failed

    async def _allow(self, caller: Caller, op: Op, matter: str, context: Context) -> _Order:
        admin = caller.person
        async with self.audit.refusals(Attempt(op, caller), Rule.BAD_REQUEST):
            attempt = Attempt(op, caller, str(Path(MATTERS, admin.firm, (matter,))), matter=matter)
        rule = await self.membership.oversight(admin, matter)
        await self.audit.record(attempt, rule, durable=rule is Rule.ALLOWED)
        if rule is not Rule.ALLOWED:
            raise denial(rule, f"{op} a matter")
        await self.inboxes.catch_up(admin, matter)
        namespaces = self.catalogue.namespaces()
        covered = sorted((each.name for each in namespaces if each.exports_and_erases), key=MATTERS.__ne__)
        if MATTERS not in covered:
            raise Unavailable(f"The adapter for {MATTERS} does not offer to {op}; tell the operator.")
        others = [each.name for each in namespaces if each.scope is Scope.MATTER and each.name not in covered]
        return _Order(caller, attempt, context, covered, others, self.catalogue.pending())

    async def _ties(self, order: _Order) -> _Ties:
        named = order.caller.person.firm, order.attempt.matter
        return _Ties(await self.runs.openers(*named), await self.database.read(filings.trail_of, *named))

    async def _contents(self, order: _Order) -> AsyncGenerator[tuple[str, bytes], None]:
        ties = await self._ties(order)
        for name in order.covered:
            passage = self._passage(order, name)
            holding = ties.holding(passage.ticket.path)
            stream = passage.stream(passage.adapter.Export, adapter_pb2.ExportRequest(holding=holding))
            try:
                async with aclosing(stream) as pieces:
                    async for piece in pieces:
                        yield piece.name and f"{name}/{piece.name}", piece.data
            except NotFound:
                if name == MATTERS:
                    raise await self._no_such_matter(order) from None
                raise
        yield "audit.jsonl", b""
        async for records in self.audit_search.of_matter(order.caller.person.firm, order.attempt.matter):
            yield "", "".join(f"{each.model_dump_json()}\n" for each in records).encode()

    def _passage(self, order: _Order, name: str) -> Passage:
        ticket = Ticket(caller=order.caller, op=Op(order.attempt.op), path=Path(name, order.attempt.matter))
        refused = partial(self.audit.record, order.attempt, Rule.ADAPTER_REFUSED)
        endpoint = self.catalogue.owner(name)
        return Passage(ticket, endpoint, self.signer, order.context, refused, _LONGEST_SECONDS)

    async def _no_such_matter(self, order: _Order) -> ChambersError:
        """It reads the same as a wall."""
        await self.audit.record(order.attempt, Rule.NOT_VISIBLE)
        return denial(Rule.NOT_VISIBLE)


def _silent(name: str) -> str:
    return f"The adapter for {name} has not answered yet; start it, and try again."
