"""`Explain`: which rule would settle a call, without making it."""

import uuid
from dataclasses import dataclass, replace

from chambers.vfs.v1.oversight_pb2 import ExplainRequest
from chambers_core.auth.people import Person, Principal
from chambers_core.errors import Invalid, NotFound, Unauthenticated
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.denials import denial, reason
from chambers_gateway.gate import Gate
from chambers_gateway.grants import GrantOffice
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, Standing, oversight
from chambers_gateway.runs import Runs
from chambers_gateway.terms import Terms
from chambers_gateway.wire import colleague_of, imagined_terms
from chambers_vfs.callers import Caller
from chambers_vfs.ops import Op
from chambers_vfs.oversight import Explanation, GatewayCall


@dataclass(frozen=True)
class Explainer:
    """Anyone may ask about themselves and their own runs. Only an admin may ask about a colleague."""

    gate: Gate
    grants: GrantOffice
    runs: Runs
    membership: Membership
    audit: AuditLog

    async def explain(self, asker: Person, request: ExplainRequest) -> Explanation:
        path, namespace, attempt = await self.gate.locate(
            Attempt(GatewayCall.EXPLAIN, Caller(person=asker)), request.path
        )
        async with self.audit.refusals(attempt, Rule.BAD_REQUEST):
            if (op := Op.from_proto(request.op)) is Op.ASSIGN:
                raise Invalid("Any admin outside a matter's wall may assign; ask about another op.")
            person, terms = await self._subject(asker, request)
        attempt = replace(attempt, detail=f"{op} by {person.id}")

        permission = Rule.ALLOWED
        if person.id != asker.id:
            matters = [attempt.matter, terms.matter if terms else ""]
            permission = await self._oversight(asker, [each for each in matters if each])
        await self.audit.record(attempt, permission)
        if permission is not Rule.ALLOWED:
            raise denial(permission, "ask about a colleague")

        actor, rule = Actor(Caller(person=person)), Rule.ALLOWED
        if terms and not request.run_id:
            terms, rule = await self.grants.settle(terms)
        if terms:
            actor = await self.runs.actor(terms)
        if rule is Rule.ALLOWED:
            rule = await self.gate.decide(actor, op, path, namespace)
        if rule is Rule.WALLED and person.id == asker.id:
            # To name the wall would be to say that the matter exists.
            rule = Rule.NOT_VISIBLE
        return Explanation(allowed=rule is Rule.ALLOWED, rule=rule, reason=reason(rule, op, path.namespace))

    async def _subject(self, asker: Person, request: ExplainRequest) -> tuple[Person, Terms | None]:
        """The person asked about, and the terms of the run if there is one."""
        if not request.run_id:
            person = colleague_of(asker, request.person)
            imagined = request.HasField("agent")
            return person, imagined_terms(request.agent, person, str(uuid.uuid4())) if imagined else None
        if request.person or request.HasField("agent"):
            raise Invalid("A run has its own person and agent; ask about the run or about them, not both.")
        unknown = NotFound("There is no such run, or it is not yours to ask about; check its id.")
        try:
            terms = await self.runs.terms(asker.firm, request.run_id)
        except Unauthenticated:
            raise unknown from None
        if terms.person.id != asker.id and asker.principal is not Principal.ADMIN:
            raise unknown
        return terms.person, terms

    async def _oversight(self, asker: Person, matters: list[str]) -> Rule:
        standings = await self.membership.standings(asker, matters)
        rules = (oversight(asker, each) for each in (Standing.OUTSIDER, *standings.values()))
        return next((rule for rule in rules if rule is not Rule.ALLOWED), Rule.ALLOWED)
