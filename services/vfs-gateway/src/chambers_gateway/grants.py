"""Opening and renewing run grants."""

from collections.abc import Sequence

from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Grant, SignedToken, Signer
from chambers_core.errors import Invalid, TooLarge
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.gate import Gate
from chambers_gateway.membership import Answer, Membership
from chambers_gateway.policy import Actor, Rule, Standing, visibility
from chambers_gateway.runs import Runs
from chambers_gateway.terms import Terms
from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import INBOX
from chambers_vfs.ops import Op
from chambers_vfs.oversight import GatewayCall
from chambers_vfs.paths import Path

_MOST_ATTACHMENTS = 100


class GrantOffice:
    def __init__(
        self,
        gate: Gate,
        runs: Runs,
        catalogue: LiveCatalogue,
        membership: Membership,
        audit: AuditLog,
        signer: Signer,
    ) -> None:
        self._gate = gate
        self._runs = runs
        self._catalogue = catalogue
        self._membership = membership
        self._audit = audit
        self._signer = signer

    async def open(
        self, terms: Terms, attachments: Sequence[str] = (), *, lifetime: int = Grant.LIFETIME_SECONDS
    ) -> tuple[SignedToken, list[Path]]:
        """The run's first grant and its path roots, if its person may see what the run is about."""
        terms, rule = await self.settle(terms)
        actor = await self._runs.actor(terms)
        attempt = _attempt(GatewayCall.OPEN_GRANT, actor, terms)
        if rule is not Rule.ALLOWED:
            await self._audit.record(attempt, rule)
            raise denial(rule)
        async with self._audit.refusals(attempt, Rule.BAD_SOURCE):
            attached = await self._in_inbox(terms.person, attachments)
        await self._audit.record(attempt, rule)
        await self._runs.open(terms, attached)
        grant = Grant(firm=terms.person.firm, run_id=terms.run_id)
        signed = self._signer.sign(grant, lifetime=min(Grant.LIFETIME_SECONDS, lifetime))
        return signed, await self._roots(actor)

    async def settle(self, terms: Terms) -> tuple[Terms, Rule]:
        """The terms with their matter's jurisdiction, and whether a run may start on them."""
        answer = Answer(Standing.UNKNOWN)
        if terms.matter:
            answer = await self._membership.check(terms.person, terms.matter)
        rule = visibility(terms.person, terms.scope, terms.scope_ref, answer.standing)
        return terms.model_copy(update={"jurisdiction": answer.jurisdiction}), rule

    async def renew(self, firm: str, run_id: str) -> SignedToken:
        async with self._audit.refusals(Attempt(GatewayCall.RENEW_GRANT), Rule.BAD_CREDENTIAL):
            terms = await self._runs.terms(firm, run_id)
        attempt = _attempt(GatewayCall.RENEW_GRANT, await self._runs.actor(terms), terms)
        async with self._audit.refusals(attempt, Rule.BAD_CREDENTIAL):
            seconds_left = await self._runs.seconds_left(firm, run_id)
        await self._audit.record(attempt, Rule.ALLOWED)
        lifetime = min(Grant.LIFETIME_SECONDS, seconds_left)
        return self._signer.sign(Grant(firm=firm, run_id=run_id), lifetime=lifetime)

    async def _in_inbox(self, person: Person, attachments: Sequence[str]) -> list[Path]:
        """Those of the attachments that are in an inbox, once the person is known to be able to read all."""
        if len(attachments) > _MOST_ATTACHMENTS:
            raise TooLarge(f"The run has more than {_MOST_ATTACHMENTS} attachments; attach fewer at a time.")
        actor = Actor(Caller(person=person))
        paths = [(await self._gate.admit(actor, Op.READ, each)).ticket.path for each in attachments]
        if not all(path.rest for path in paths):
            raise Invalid("An attachment is one file or record; give its full path.")
        return [path for path in paths if path.scope_ref == INBOX]

    async def _roots(self, actor: Actor) -> list[Path]:
        attached = sorted(await self._runs.attachments(actor), key=str)
        refs = sorted(actor.caller.run.reach.refs) if actor.caller.run else []
        return [
            Path(namespace.name, ref)
            for namespace in self._catalogue.namespaces()
            if actor.access.get(namespace.name)
            for scope, ref in refs
            if scope is namespace.scope
        ] + [path for path in attached if actor.access.get(path.namespace)]


def _attempt(op: str, actor: Actor, terms: Terms) -> Attempt:
    return Attempt(op, actor.caller, f"{terms.scope}:{terms.scope_ref}", matter=terms.matter)
