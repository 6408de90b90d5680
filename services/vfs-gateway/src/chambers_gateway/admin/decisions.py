"""Answers questions about access: `ListAudit`, `Explain`, `CheckMatters` and `AuthorizeCap`."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from chambers.vfs.v1.oversight_pb2 import CheckMattersRequest, ExplainRequest, ListAuditRequest
from chambers_core.auth.people import Person, Principal
from chambers_core.database import Database
from chambers_core.errors import Invalid, NotFound, TooLarge, Unauthenticated
from chambers_core.validation import validate_model
from chambers_gateway.access import filings
from chambers_gateway.access.authorizer import Authorizer
from chambers_gateway.access.membership import MembershipClient
from chambers_gateway.access.policy import Actor, MembershipStatus, decide_admin, decide_visibility
from chambers_gateway.audit import MAX_PAGE_SIZE, AuditEvent, AuditLog, find_rows, to_page
from chambers_gateway.grants import GrantIssuer, GrantStore, RunTerms, parse_hypothetical_terms, to_thread_key
from chambers_gateway.rules import Rule, denial, explain_rule
from chambers_vfs.admin import MAX_CHECKED_IDS, AuditFilter, AuditPage, Explanation, GatewayCall, MatterAccess
from chambers_vfs.namespaces import MATTERS
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path, check_segment
from chambers_vfs.tickets import Caller

_DEFAULT_PAGE_SIZE = 100


@dataclass(frozen=True)
class AccessQueries:
    database: Database
    authorizer: Authorizer
    grants: GrantIssuer
    store: GrantStore
    membership: MembershipClient
    audit: AuditLog

    async def list_audit(self, caller: Caller, request: ListAuditRequest) -> AuditPage:
        """An admin may read their firm's log, except for the matters from which they are walled off."""
        admin, event = caller.person, AuditEvent(GatewayCall.LIST_AUDIT, caller)
        async with self.audit.on_refusal(event, Rule.BAD_REQUEST):
            filters = AuditFilter.from_proto(request)
        size = min(request.page_size or _DEFAULT_PAGE_SIZE, MAX_PAGE_SIZE)
        rule = decide_admin(admin, MembershipStatus.OUTSIDER)
        # Waiting for this record also puts all earlier ones on disk, where the search finds them.
        await self.audit.enforce(event, rule, "read the audit log", durable=True)

        walled: set[str] = set()
        while True:
            rows = await self.database.read(find_rows, admin.firm, filters, size, request.page_token, walled)
            statuses = await self.membership.statuses(admin, (row["matter"] for row in rows if row["matter"]))
            if MembershipStatus.UNKNOWN in statuses.values():
                raise denial(Rule.MEMBERSHIP_UNKNOWN)
            if MembershipStatus.WALLED not in statuses.values():
                return to_page(rows, size)
            walled.update(matter for matter, status in statuses.items() if status is MembershipStatus.WALLED)

    async def explain(self, caller: Caller, request: ExplainRequest) -> Explanation:
        """Anyone may ask about themselves and their own runs. Only an admin may ask about a colleague."""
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

    async def check_matters(self, caller: Caller, request: CheckMattersRequest) -> MatterAccess:
        """Tell the runtime which matters a thread has touched, so that walls cover old threads."""
        matters, thread_ids = request.matters, request.thread_ids
        person, event = caller.person, AuditEvent(GatewayCall.CHECK_MATTERS, caller)
        async with self.audit.on_refusal(event, Rule.BAD_REQUEST):
            if max(len(matters), len(thread_ids)) > MAX_CHECKED_IDS:
                raise TooLarge(f"The call names more than {MAX_CHECKED_IDS} matters or threads; split it.")
            for matter in matters:
                check_segment(matter)
        opened, filed_in = {}, {}
        if keys := [to_thread_key(each) for each in thread_ids]:
            opened = _by_id(thread_ids, await self.store.opened_matters(person, keys))
            filed_in = _by_id(thread_ids, await self.database.read(filings.matters_by_thread, person, keys))
        touched = set(matters).union(*opened.values(), *filed_in.values())
        statuses = await self.membership.statuses(person, touched)
        # Each open stream of a run asks every few seconds, so only a failure is recorded.
        if MembershipStatus.UNKNOWN in statuses.values():
            await self.audit.enforce(event, Rule.MEMBERSHIP_UNKNOWN)
        rules = {
            matter: decide_admin(person, status)
            if request.as_admin
            else decide_visibility(person, Scope.MATTER, matter, status)
            for matter, status in statuses.items()
        }
        visible = frozenset(matter for matter in rules if rules[matter] is Rule.ALLOWED)
        return MatterAccess(visible=visible, opened=opened, filed_in=filed_in)

    async def authorize_cap(self, caller: Caller, matter: str, detail: str) -> None:
        event = AuditEvent(GatewayCall.SET_CAP, caller, detail=detail)
        if matter:
            async with self.audit.on_refusal(event, Rule.BAD_REQUEST):
                event = replace(event, path=str(Path(MATTERS, caller.person.firm, (matter,))), matter=matter)
        rule = await self._check_admin(caller.person, [matter] if matter else [])
        await self.audit.enforce(event, rule, "change a cap", durable=True)

    async def _find_subject(self, asker: Person, request: ExplainRequest) -> tuple[Person, RunTerms | None]:
        """Return the person asked about, and the terms of the run if there is one."""
        if not request.run_id:
            person = asker if request.person in ("", asker.id) else _colleague(asker, request.person)
            has_agent = request.HasField("agent")
            return person, parse_hypothetical_terms(request.agent, person) if has_agent else None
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
    own = {"id": person_id, "principal": Principal.LAWYER, "former_ids": ()}
    return validate_model(Person, dict(asker) | own, "person")


def _by_id(thread_ids: Sequence[str], by_key: Mapping[str, Iterable[str]]) -> dict[str, frozenset[str]]:
    return {each: frozenset(by_key.get(to_thread_key(each), ())) for each in thread_ids}
