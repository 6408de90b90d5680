"""Opens and renews grants, for the runtime's runs and for a person's own MCP client."""

import pathlib
import time
import uuid
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial

import grpc
import jwt

from chambers.vfs.v1 import oversight_pb2, vfs_pb2, vfs_pb2_grpc
from chambers_core.auth.people import Person
from chambers_core.auth.tokens import RuntimeCredential, SignedToken, Signer
from chambers_core.errors import Unauthenticated
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.admin import MatterAccess, access_to_proto
from chambers_vfs.client import GATEWAY, Request, Response, Vfs, escape_surrogates, token_from_proto
from chambers_vfs.namespaces import Catalogue
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Agent

RUN_EXPIRED = "The run has gone on for 24 hours; its person must come back to continue it."
_TIMEOUT_SECONDS = 30
_RENEW_WITH_SECONDS_LEFT = 60


@dataclass(frozen=True)
class GrantedRun:
    vfs: Vfs
    """A client that acts as the run, and renews its grant when needed."""
    roots: tuple[Path, ...]
    """The top-level paths that the run can reach, such as `documents://<matter>`."""


class Grants:
    """Opens grants, authenticating with the runtime's own key."""

    def __init__(self, channel: grpc.aio.Channel, runtime_key: pathlib.Path) -> None:
        self._channel = channel
        self._stub = vfs_pb2_grpc.VfsServiceStub(channel)
        self._signer = Signer(runtime_key)
        self._as_runtime = Vfs(channel, self._credential)

    async def catalogue(self) -> Catalogue:
        return await self._as_runtime.catalogue()

    async def authorize_cap(self, person_token: str, matter: str, detail: str) -> None:
        """Puts a change to a cap in the audit log. Raises `Denied` if the person may not make it."""
        request = vfs_pb2.AuthorizeCapRequest(person_token=person_token, matter=matter, detail=detail)
        await _call(self._stub.AuthorizeCap, request, await self._credential())

    async def open(
        self,
        person: Person,
        person_token: str,
        *,
        run_id: str,
        agent: Agent,
        scope: Scope,
        scope_ref: str = "",
        access: Mapping[str, Iterable[Op]],
        thread_id: str = "",
        direct_structure: bool = False,
        attachments: Iterable[Path | str] = (),
    ) -> GrantedRun:
        """Raises `Denied` if the person may not see `scope_ref`, or read one of the `attachments`."""
        request = vfs_pb2.OpenGrantRequest(
            person_token=person_token,
            run_id=run_id,
            thread_id=thread_id,
            agent_slug=agent.slug,
            agent_name=agent.name,
            scope=scope.to_proto(),
            scope_ref=scope_ref,
            direct_structure=direct_structure,
            attachments=map(escape_surrogates, attachments),
            access=access_to_proto(access),
        )
        response = await _call(self._stub.OpenGrant, request, await self._credential())
        renew = partial(self.renew, person.firm, run_id)
        return _granted_run(self._channel, token_from_proto(response.grant), response.roots, renew)

    async def derive(
        self,
        firm: str,
        parent_run_id: str,
        *,
        run_id: str,
        agent: Agent,
        scope: Scope,
        scope_ref: str = "",
        access: Mapping[str, Iterable[Op]],
        on_expiry: Callable[[Unauthenticated], Awaitable[object]] | None = None,
    ) -> GrantedRun:
        """Opens a child run's grant, which allows only what its parent's allows too.

        Raises `Unauthenticated` once the person has been away for 24 hours. So do the run's later calls,
        which first await `on_expiry`.
        """
        terms = oversight_pb2.AgentTerms(scope=scope.to_proto(), scope_ref=scope_ref)
        parent = oversight_pb2.RunName(firm=firm, run_id=parent_run_id)
        request = vfs_pb2.DeriveGrantRequest(parent=parent, terms=terms)
        return await self._derive(request, firm, run_id, agent, access, on_expiry)

    async def open_for_ticket(
        self, ticket: str, *, run_id: str, agent: Agent, access: Mapping[str, Iterable[Op]]
    ) -> GrantedRun:
        """Opens a grant on a ticket's matter, for work that outlives the call to the runtime's own adapter.

        If a run made the call, its record narrows the grant. A person's repeat starts the 24 hours again.
        """
        # The gateway verifies the ticket before this is used.
        firm = jwt.decode(ticket, options={"verify_signature": False})["caller"]["person"]["firm"]
        return await self._derive(
            vfs_pb2.DeriveGrantRequest(ticket=ticket), firm, run_id, agent, access, None
        )

    def resume(self, firm: str, run_id: str) -> Vfs:
        """Returns a client that acts as a run whose grant is already open."""
        return _granted_run(self._channel, None, (), partial(self.renew, firm, run_id)).vfs

    async def _derive(
        self,
        request: vfs_pb2.DeriveGrantRequest,
        firm: str,
        run_id: str,
        agent: Agent,
        access: Mapping[str, Iterable[Op]],
        on_expiry: Callable[[Unauthenticated], Awaitable[object]] | None,
    ) -> GrantedRun:
        async def renew() -> SignedToken:
            try:
                grant = await self.renew(firm, run_id)
                if grant.expires_at - time.time() < _TIMEOUT_SECONDS:
                    # Otherwise it could expire in the middle of a call.
                    raise Unauthenticated(RUN_EXPIRED)
                return grant
            except Unauthenticated as error:
                if on_expiry:
                    await on_expiry(error)
                raise

        request.run_id, request.agent_slug, request.agent_name = run_id, agent.slug, agent.name
        request.terms.access.extend(access_to_proto(access))
        response = await _call(self._stub.DeriveGrant, request, await self._credential())
        return _granted_run(self._channel, token_from_proto(response.grant), response.roots, renew)

    async def renew(self, firm: str, run_id: str) -> SignedToken:
        request = vfs_pb2.RenewGrantRequest(firm=firm, run_id=run_id)
        response = await _call(self._stub.RenewGrant, request, await self._credential())
        return token_from_proto(response.grant)

    async def matters_of_run(
        self, firm: str, run_id: str, matters: Iterable[str] = (), thread_ids: Iterable[str] = ()
    ) -> MatterAccess:
        """`Vfs.matters`, for the person behind a run."""
        run = oversight_pb2.RunName(firm=firm, run_id=run_id)
        request = oversight_pb2.CheckMattersRequest(matters=matters, thread_ids=thread_ids, run=run)
        return await self._check_matters(request)

    async def matters_of_ticket(
        self, ticket: str, matters: Iterable[str] = (), thread_ids: Iterable[str] = ()
    ) -> MatterAccess:
        """`Vfs.matters`, for the person behind a call that came to the runtime's own adapter."""
        request = oversight_pb2.CheckMattersRequest(matters=matters, thread_ids=thread_ids, ticket=ticket)
        return await self._check_matters(request)

    async def _check_matters(self, request: oversight_pb2.CheckMattersRequest) -> MatterAccess:
        response = await _call(self._stub.CheckMatters, request, await self._credential())
        return MatterAccess.from_proto(response)

    async def _credential(self) -> str:
        return self._signer.cached_token(RuntimeCredential())


async def open_own_grant(
    channel: grpc.aio.Channel, person_token: str, matter: str, access: Mapping[str, Iterable[Op]]
) -> GrantedRun:
    """Open a grant for a person's MCP client. Raises `Denied` if they may not see the matter."""
    stub = vfs_pb2_grpc.VfsServiceStub(channel)
    request = vfs_pb2.OpenOwnGrantRequest(
        session_id=uuid.uuid4().hex, matter=escape_surrogates(matter), access=access_to_proto(access)
    )

    async def renew() -> SignedToken:
        return token_from_proto((await _call(stub.OpenOwnGrant, request, person_token)).grant)

    response = await _call(stub.OpenOwnGrant, request, person_token)
    return _granted_run(channel, token_from_proto(response.grant), response.roots, renew)


async def _call(
    rpc: "grpc.aio.UnaryUnaryMultiCallable[Request, Response]", request: Request, token: str
) -> Response:
    with translate_errors(GATEWAY):
        return await rpc(request, metadata=bearer_metadata(token), timeout=_TIMEOUT_SECONDS)


def _granted_run(
    channel: grpc.aio.Channel,
    grant: SignedToken | None,
    roots: Iterable[str],
    renew: Callable[[], Awaitable[SignedToken]],
) -> GrantedRun:
    async def current_grant() -> str:
        nonlocal grant
        if not grant or grant.expires_at - time.time() < _RENEW_WITH_SECONDS_LEFT:
            grant = await renew()
        return grant.token

    return GrantedRun(Vfs(channel, current_grant), tuple(map(Path.parse, roots)))
