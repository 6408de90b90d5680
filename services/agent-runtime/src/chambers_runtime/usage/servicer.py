"""The gRPC servicer for `UsageService`. The gateway says which matters an admin is walled off from."""

from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass

import grpc
from google.protobuf.json_format import MessageToDict

from chambers.agent.v1 import usage_pb2 as pb
from chambers.agent.v1.usage_pb2_grpc import UsageServiceServicer
from chambers_core.auth.people import Person, PersonVerifier, Principal
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.database import Database
from chambers_core.errors import Denied, Invalid, NotFound
from chambers_core.rpc.channels import Context, bearer_token
from chambers_core.validation import validate_model
from chambers_runtime.usage import caps, store
from chambers_vfs.admin import MAX_CHECKED_IDS, MatterState
from chambers_vfs.client import Vfs
from chambers_vfs.grants import Grants

_ROWS_PER_MESSAGE = 1000
_PERIODS = {pb.CAP_PERIOD_UNSPECIFIED: "month", pb.CAP_PERIOD_MONTH: "month", pb.CAP_PERIOD_TOTAL: "total"}


@dataclass(frozen=True)
class UsageServicer(UsageServiceServicer):
    people: PersonVerifier
    database: Database
    gateway: grpc.aio.Channel
    grants: Grants
    calls: ConcurrencyLimiter

    async def GetUsage(
        self, request: pb.GetUsageRequest, context: Context
    ) -> AsyncIterator[pb.GetUsageResponse]:
        admin, vfs = await self._authenticate(context)
        query = validate_model(store.UsageQuery, MessageToDict(request), "request")
        if query.matter:
            # A mistyped id must not look like a matter that used nothing.
            await vfs.get_matter(query.matter)
        checked, walled, rows = set[str](), set[str](), None
        while rows is None:
            # A matter may get its first row while the others are being checked.
            new, rows = await self.database.read(store.get_checked_report, admin.firm, query, checked, walled)
            walled |= await _find_walled(vfs, new)
            checked |= new
        for start in range(0, len(rows) or 1, _ROWS_PER_MESSAGE):
            page = [pb.UsageRow(**row) for row in rows[start : start + _ROWS_PER_MESSAGE]]
            yield pb.GetUsageResponse(rows=page, incomplete=bool(walled))

    async def SetCap(self, request: pb.SetCapRequest, context: Context) -> pb.SetCapResponse:
        admin, vfs = await self._authenticate(context)
        if request.matter and (await vfs.get_matter(request.matter)).state is MatterState.ERASED:
            raise NotFound("That matter was erased, so it has no cap; check its id.")
        if request.tokens < 0 or request.period not in _PERIODS:
            raise Invalid("A cap needs 0 or more tokens, and a period of a month or all time; fix it.")
        cap = caps.Cap(request.matter, request.tokens, _PERIODS[request.period], admin.id)
        detail = f"tokens={cap.tokens} period={cap.period}" if request.HasField("tokens") else "removed"
        await self.grants.authorize_cap(bearer_token(context), cap.matter, detail)
        if not request.HasField("tokens"):
            await self.database.write(caps.delete_cap, admin.firm, cap.matter)
            return pb.SetCapResponse()
        return pb.SetCapResponse(cap=await self.database.write(caps.set_cap, admin.firm, cap))

    async def ListCaps(self, request: pb.ListCapsRequest, context: Context) -> pb.ListCapsResponse:
        admin, vfs = await self._authenticate(context)
        found = await self.database.read(caps.list_caps, admin.firm)
        walled = await _find_walled(vfs, [cap.matter for cap in found if cap.matter])
        return pb.ListCapsResponse(caps=[cap for cap in found if cap.matter not in walled])

    async def _authenticate(self, context: Context) -> tuple[Person, Vfs]:
        token = bearer_token(context)
        self.calls.track(context, person := await self.people.verify(token))
        if person.principal is not Principal.ADMIN:
            raise Denied("Only an admin may see the firm's usage or change its caps; ask one.")
        return person, Vfs(self.gateway, token)


async def _find_walled(vfs: Vfs, matters: Collection[str]) -> set[str]:
    walled, ids = set(matters), list(matters)
    for start in range(0, len(ids), MAX_CHECKED_IDS):
        walled -= (await vfs.matters(ids[start : start + MAX_CHECKED_IDS], as_admin=True)).visible
    return walled
