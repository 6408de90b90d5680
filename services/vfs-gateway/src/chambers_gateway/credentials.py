"""Who a call comes from. A credential that will not do is refused on record."""

from chambers.vfs.v1.oversight_pb2 import CheckMattersRequest
from chambers_core.auth.people import Person, PersonVerifier
from chambers_core.auth.tokens import Grant, RuntimeCredential, Verifier, invalid_token, token_type
from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.rpc.channels import Context, bearer_token
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.policy import Actor, Rule
from chambers_gateway.runs import Runs
from chambers_gateway.settings import GatewaySettings
from chambers_vfs.callers import Caller
from chambers_vfs.ops import Scope
from chambers_vfs.tickets import Ticket, audience_of


class Credentials:
    def __init__(
        self, settings: GatewaySettings, catalogue: LiveCatalogue, runs: Runs, audit: AuditLog
    ) -> None:
        self._people = PersonVerifier(settings.issuers)
        self._grants = Verifier(Grant, settings.gateway_public_key)
        self._runtime = Verifier(RuntimeCredential, settings.runtime_public_key)
        self._gateway_key = settings.gateway_public_key
        self._catalogue = catalogue
        self._calls = ConcurrencyLimiter.for_calls(settings)
        self._runs = runs
        self._audit = audit

    async def actor(self, context: Context, op: str) -> Actor:
        """A person, by their token, or a run, by its grant."""
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            actor = await self._actor(bearer_token(context))
        self._calls.track(context, actor.caller.person)
        return actor

    async def direct(self, context: Context, op: str) -> Actor:
        """A person, and never a run."""
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            person = await self._people.verify(bearer_token(context))
        self._calls.track(context, person)
        return Actor(Caller(person=person))

    async def person(self, token: str, op: str) -> Person:
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            return await self._people.verify(token)

    async def require_runtime(self, context: Context, op: str) -> None:
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            self._runtime.verify(bearer_token(context))

    async def require_anyone(self, context: Context, op: str) -> None:
        """A person, a run or the runtime."""
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            token = bearer_token(context)
            if token_type(token) == RuntimeCredential.TYPE:
                self._runtime.verify(token)
            else:
                await self._actor(token)

    async def subject(self, context: Context, op: str, request: CheckMattersRequest) -> Actor:
        """A person by their token, or whoever the runtime shows that it is working for."""
        if (about := request.WhichOneof("about")) is None:
            return await self.direct(context, op)
        await self.require_runtime(context, op)
        async with self._audit.refusals(Attempt(op), Rule.BAD_CREDENTIAL):
            if about == "ticket":
                return Actor(self._ticket_to_user_data(request.ticket).caller)
            await self._runs.seconds_left(request.run.firm, request.run.run_id)
            return await self._runs.actor(await self._runs.terms(request.run.firm, request.run.run_id))

    def _ticket_to_user_data(self, token: str) -> Ticket:
        names = [each.name for each in self._catalogue.namespaces() if each.scope is Scope.USER]
        if not names:
            raise invalid_token(Ticket.NOUN)
        return Verifier(Ticket, self._gateway_key, list(map(audience_of, names))).verify(token).claims

    async def _actor(self, token: str) -> Actor:
        if token_type(token) != Grant.TYPE:
            return Actor(Caller(person=await self._people.verify(token)))
        grant = self._grants.verify(token).claims
        return await self._runs.actor(await self._runs.terms(grant.firm, grant.run_id))
