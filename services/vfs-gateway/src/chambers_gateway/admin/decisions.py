"""Reviews access decisions: `ListAudit` shows past ones, and `Explain` says how a call would be decided."""

from dataclasses import dataclass, replace

from chambers.vfs.v1.oversight_pb2 import ExplainRequest
from chambers_core.auth.people import Person, Principal
from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound, Unauthenticated
from chambers_core.validation import validate_model
from chambers_gateway.access.authorizer import Authorizer
from chambers_gateway.access.membership import MembershipClient
from chambers_gateway.access.policy import Actor, MembershipStatus, decide_admin
from chambers_gateway.audit.log import AuditEvent, AuditLog
from chambers_gateway.audit.search import MAX_PAGE_SIZE, find_rows, to_page
from chambers_gateway.grants.issuer import GrantIssuer
from chambers_gateway.grants.store import GrantStore
from chambers_gateway.grants.terms import RunTerms, parse_hypothetical_terms
from chambers_gateway.rules import Rule, denial, explain_rule
from chambers_vfs.admin import AuditFilter, AuditPage, Explanation, GatewayCall
from chambers_vfs.ops import Op
from chambers_vfs.paths import check_segment
from chambers_vfs.tickets import Caller

_DEFAULT_PAGE_SIZE = 100


@dataclass(frozen=True)
class AuditReader:
    """An admin may read their firm's log, except for the matters from which they are walled off."""

    database: Database
    membership: MembershipClient
    audit: AuditLog

    async def read_page(
        self, caller: Caller, filters: AuditFilter, page_size: int, page_token: str
    ) -> AuditPage:
        admin, size = caller.person, min(page_size or _DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        event, rule = (
            AuditEvent(GatewayCall.LIST_AUDIT, caller),
            decide_admin(admin, MembershipStatus.OUTSIDER),
        )
        # Waiting for this record also puts all earlier ones on disk, where the search finds them.
        await self.audit.enforce(event, rule, "read the audit log", durable=True)

        walled: set[str] = set()
        while True:
            rows = await self.database.read(find_rows, admin.firm, filters, size, page_token, walled)
            statuses = await self.membership.statuses(admin, (row["matter"] for row in rows if row["matter"]))
            if MembershipStatus.UNKNOWN in statuses.values():
                raise denial(Rule.MEMBERSHIP_UNKNOWN)
            if MembershipStatus.WALLED not in statuses.values():
                return to_page(rows, size)
            walled.update(matter for matter, status in statuses.items() if status is MembershipStatus.WALLED)


@dataclass(frozen=True)
class Explainer:
    """Anyone may ask about themselves and their own runs. Only an admin may ask about a colleague."""

    authorizer: Authorizer
    grants: GrantIssuer
    store: GrantStore
    membership: MembershipClient
    audit: AuditLog

    async def explain(self, caller: Caller, request: ExplainRequest) -> Explanation:
        asker, event = caller.person, AuditEvent(GatewayCall.EXPLAIN, caller)
        path, namespace, event = await self.authorizer.resolve(event, request.path)
        async with self.audit.on_refusal(event, Rule.BAD_REQUEST):
            if (op := Op.from_proto(request.op)) is Op.ASSIGN:
                raise Invalid("Any admin outside a matter's wall may assign; ask about another op.")
            person, terms = await self._find_subject(asker, request)
        event = replace(event, detail=f"{op} by {person.id}")

        permission = Rule.ALLOWED
        if person.id != asker.id:
            matters = [event.matter, terms.matter if terms else ""]
            permission = await self._check_admin(asker, [each for each in matters if each])
        await self.audit.enforce(event, permission, "ask about a colleague")

        actor, rule = Actor(Caller(person=person)), Rule.ALLOWED
        if terms and not request.run_id:
            terms, rule = await self.grants.evaluate(terms)
        if terms:
            actor = await self.store.load_actor(terms)
        if rule is Rule.ALLOWED:
            rule = await self.authorizer.evaluate(actor, op, path, namespace)
        if rule is Rule.WALLED and person.id == asker.id:
            # Naming the wall would reveal that the matter exists.
            rule = Rule.NOT_VISIBLE
        reason = explain_rule(rule, op, path.namespace)
        return Explanation(allowed=rule is Rule.ALLOWED, rule=rule, reason=reason)

    async def _find_subject(self, asker: Person, request: ExplainRequest) -> tuple[Person, RunTerms | None]:
        """Return the person asked about, and the terms of the run if there is one."""
        if not request.run_id:
            person = asker if request.person in ("", asker.id) else _colleague(asker, request.person)
            return person, parse_hypothetical_terms(request.agent, person) if request.HasField(
                "agent"
            ) else None
        if request.person or request.HasField("agent"):
            raise Invalid("A run has its own person and agent; ask about the run or about them, not both.")
        not_found = NotFound("There is no such run, or it is not yours to ask about; check its id.")
        try:
            terms = await self.store.load_terms(asker.firm, request.run_id)
        except Unauthenticated:
            raise not_found from None
        if terms.person.id != asker.id and asker.principal is not Principal.ADMIN:
            raise not_found
        return terms.person, terms

    async def _check_admin(self, asker: Person, matters: list[str]) -> Rule:
        statuses = await self.membership.statuses(asker, matters)
        rules = (decide_admin(asker, each) for each in (MembershipStatus.OUTSIDER, *statuses.values()))
        return next((rule for rule in rules if rule is not Rule.ALLOWED), Rule.ALLOWED)


def _colleague(asker: Person, person_id: str) -> Person:
    """Describe someone else at the asker's firm, of whom only the id is known."""
    check_segment(person_id)
    return validate_model(Person, dict(asker) | {"id": person_id, "principal": Principal.LAWYER}, "person")
