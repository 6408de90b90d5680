"""Opens and renews run grants."""

from collections.abc import Sequence
from dataclasses import dataclass

from chambers_core.auth.people import Person
from chambers_core.auth.tokens import Grant, SignedToken, Signer
from chambers_core.errors import Invalid, TooLarge
from chambers_gateway.access.authorizer import Authorizer
from chambers_gateway.access.membership import MembershipAnswer, MembershipClient
from chambers_gateway.access.policy import Actor, MembershipStatus, decide_visibility
from chambers_gateway.audit.log import AuditEvent, AuditLog
from chambers_gateway.grants.store import GrantStore
from chambers_gateway.grants.terms import RunTerms
from chambers_gateway.proxy.catalogue import LiveCatalogue
from chambers_gateway.rules import Rule, denial
from chambers_vfs.admin import GatewayCall
from chambers_vfs.namespaces import INBOX
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Caller

_MAX_ATTACHMENTS = 100


@dataclass(frozen=True)
class GrantIssuer:
    authorizer: Authorizer
    store: GrantStore
    catalogue: LiveCatalogue
    membership: MembershipClient
    audit: AuditLog
    signer: Signer

    async def open(
        self, terms: RunTerms, attachments: Sequence[str] = (), *, max_lifetime: int = Grant.LIFETIME_SECONDS
    ) -> tuple[SignedToken, list[Path]]:
        """Return the run's first grant and its path roots, if its person may see the run's scopeRef."""
        terms, rule = await self.evaluate(terms)
        actor = await self.store.load_actor(terms)
        event = _audit_event(GatewayCall.OPEN_GRANT, actor, terms)
        if rule is not Rule.ALLOWED:
            await self.audit.record(event, rule)
            raise denial(rule)
        async with self.audit.on_refusal(event, Rule.BAD_SOURCE):
            inbox_paths = await self._authorize_attachments(terms.person, attachments)
        await self.audit.record(event, rule)
        await self.store.save(terms, inbox_paths)
        return self._sign(terms, max_lifetime), await self._roots(actor)

    async def renew(self, firm: str, run_id: str) -> SignedToken:
        async with self.audit.on_refusal(AuditEvent(GatewayCall.RENEW_GRANT), Rule.BAD_CREDENTIAL):
            terms = await self.store.load_terms(firm, run_id)
        event = _audit_event(GatewayCall.RENEW_GRANT, await self.store.load_actor(terms), terms)
        async with self.audit.on_refusal(event, Rule.BAD_CREDENTIAL):
            seconds_left = await self.store.check_renewable(firm, run_id)
        await self.audit.record(event, Rule.ALLOWED)
        return self._sign(terms, seconds_left)

    async def evaluate(self, terms: RunTerms) -> tuple[RunTerms, Rule]:
        """Add the matter's jurisdiction to the terms, and decide whether a run may start on them."""
        answer = MembershipAnswer(MembershipStatus.UNKNOWN)
        if terms.matter:
            answer = await self.membership.check(terms.person, terms.matter)
        rule = decide_visibility(terms.person, terms.scope, terms.scope_ref, answer.status)
        return terms.model_copy(update={"jurisdiction": answer.jurisdiction}), rule

    def _sign(self, terms: RunTerms, max_lifetime: int) -> SignedToken:
        grant = Grant(firm=terms.person.firm, run_id=terms.run_id)
        return self.signer.sign(grant, lifetime=min(Grant.LIFETIME_SECONDS, max_lifetime))

    async def _authorize_attachments(self, person: Person, attachments: Sequence[str]) -> list[Path]:
        """Check that the person may read every attachment, and return those that are in an inbox."""
        if len(attachments) > _MAX_ATTACHMENTS:
            raise TooLarge(f"The run has more than {_MAX_ATTACHMENTS} attachments; attach fewer at a time.")
        actor = Actor(Caller(person=person))
        reads = [await self.authorizer.authorize(actor, Op.READ, each) for each in attachments]
        if not all(ticket.path.rest for ticket, _ in reads):
            raise Invalid("An attachment is one file or record; give its full path.")
        return [ticket.path for ticket, _ in reads if ticket.path.scope_ref == INBOX]

    async def _roots(self, actor: Actor) -> list[Path]:
        attached = sorted(await self.authorizer.attachments(actor), key=str)
        refs = sorted(actor.caller.run.reach.refs) if actor.caller.run else []
        return [
            Path(namespace.name, ref)
            for namespace in self.catalogue.namespaces()
            if actor.access.get(namespace.name)
            for scope, ref in refs
            if scope is namespace.scope
        ] + [path for path in attached if actor.access.get(path.namespace)]


def _audit_event(op: str, actor: Actor, terms: RunTerms) -> AuditEvent:
    return AuditEvent(op, actor.caller, f"{terms.scope}:{terms.scope_ref}", matter=terms.matter)
