"""Opening and renewing run grants."""

from chambers_core.tokens import Grant, Signed, Signer
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, visibility
from chambers_gateway.runs import Runs
from chambers_gateway.terms import Terms
from chambers_vfs.ops import Scope
from chambers_vfs.paths import Path

OPEN_GRANT = "open-grant"
RENEW_GRANT = "renew-grant"


class GrantOffice:
    def __init__(
        self, runs: Runs, catalogue: LiveCatalogue, membership: Membership, audit: AuditLog, signer: Signer
    ) -> None:
        self._runs = runs
        self._catalogue = catalogue
        self._membership = membership
        self._audit = audit
        self._signer = signer

    async def open(self, terms: Terms) -> tuple[Signed, list[Path]]:
        """The run's first grant and its path roots, if its person may see what the run is about."""
        member = None
        if terms.scope is Scope.MATTER and (
            answer := await self._membership.check(terms.person, terms.scope_ref)
        ):
            member, terms = answer.member, terms.model_copy(update={"jurisdiction": answer.jurisdiction})
        rule = visibility(terms.person, terms.scope, terms.scope_ref, member)
        actor = await self._runs.actor(terms)
        await self._audit.record(_attempt(OPEN_GRANT, actor, terms), rule)
        if rule is not Rule.ALLOWED:
            raise denial(rule)
        await self._runs.open(terms)
        return self._signer.sign(Grant(firm=terms.person.firm, run_id=terms.run_id)), self._roots(actor)

    async def renew(self, firm: str, run_id: str) -> Signed:
        async with self._audit.refusals(Attempt(RENEW_GRANT), Rule.BAD_CREDENTIAL):
            terms = await self._runs.terms(firm, run_id)
        attempt = _attempt(RENEW_GRANT, await self._runs.actor(terms), terms)
        async with self._audit.refusals(attempt, Rule.BAD_CREDENTIAL):
            seconds_left = await self._runs.seconds_left(firm, run_id)
        await self._audit.record(attempt, Rule.ALLOWED)
        lifetime = min(Grant.LIFETIME_SECONDS, seconds_left)
        return self._signer.sign(Grant(firm=firm, run_id=run_id), lifetime=lifetime)

    def _roots(self, actor: Actor) -> list[Path]:
        refs = sorted(actor.caller.run.reach.refs) if actor.caller.run else []
        return [
            Path(namespace.name, ref)
            for namespace in self._catalogue.namespaces()
            if actor.access.get(namespace.name)
            for scope, ref in refs
            if scope is namespace.scope
        ]


def _attempt(op: str, actor: Actor, terms: Terms) -> Attempt:
    return Attempt(op, actor.caller, f"{terms.scope}:{terms.scope_ref}")
