"""Run grants: the terms on which a run acts for a person, and how grants are stored, opened and renewed."""

import time
import uuid
from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import sqlalchemy as sa
from cachetools import TTLCache
from pydantic import BaseModel, ConfigDict

from chambers.vfs.v1.oversight_pb2 import AgentTerms
from chambers.vfs.v1.vfs_pb2 import DeriveGrantRequest, OpenGrantRequest, OpenOwnGrantRequest
from chambers_core.auth.people import Name, Person
from chambers_core.auth.tokens import Grant, SignedToken, Signer
from chambers_core.database import Database
from chambers_core.errors import Conflict, Invalid, TooLarge, Unauthenticated
from chambers_core.validation import validate_model
from chambers_gateway.access import filings
from chambers_gateway.access.authorizer import Authorizer
from chambers_gateway.access.membership import MembershipAnswer, MembershipClient
from chambers_gateway.access.policy import Actor, AllowedOps, MembershipStatus, decide_visibility, own_refs
from chambers_gateway.audit import AuditEvent, AuditLog
from chambers_gateway.proxy.catalogue import LiveCatalogue
from chambers_gateway.rules import Rule, denial
from chambers_gateway.tables import opened_matters, runs
from chambers_vfs.admin import GatewayCall
from chambers_vfs.grants import RUN_EXPIRED
from chambers_vfs.namespaces import INBOX
from chambers_vfs.ops import REACHABLE, VERBS, Op, Scope
from chambers_vfs.paths import Path, check_segment
from chambers_vfs.tickets import MCP_CLIENT, Agent, Caller, Reach, Run

RENEWABLE_SECONDS = 24 * 3600
_RETENTION_SECONDS = 30 * 24 * 3600
_MAX_ATTACHMENTS = 100
_MAX_NAME_LENGTH = 180
_CACHE_SIZE = 4096

# These are built once, because every turn waits for them.
_SELECT_RUN = sa.select(runs.c.terms, runs.c.renewable_until).filter_by(
    firm=sa.bindparam("firm"), id=sa.bindparam("id")
)
_INSERT_RUN = runs.insert()


class RunTerms(BaseModel):
    model_config = ConfigDict(frozen=True)

    person: Person
    run_id: Name
    thread_id: str
    agent: Agent
    scope: Scope
    scope_ref: Name
    access: AllowedOps
    direct_structure: bool = False
    jurisdiction: str = ""
    """The jurisdiction of the run's matter, if it has one."""
    parent: "RunTerms | None" = None
    """The run that started this one. A child has its parent's thread, and reaches no further."""

    @property
    def lineage(self) -> list["RunTerms"]:
        """This run, its parent, and so on."""
        return [self, *(self.parent.lineage if self.parent else ())]

    @property
    def matter(self) -> str:
        """The run's matter, if it has one."""
        return self.scope_ref if self.scope is Scope.MATTER else ""

    @property
    def thread_key(self) -> str:
        """The key for the run's attachments and opened matters. A run without a thread has its own."""
        first = self.lineage[-1]
        return to_thread_key(first.thread_id) if first.thread_id else f"run/{first.run_id}"

    def reach(self, opened_matters: Collection[str]) -> Reach:
        """Return what the run may touch, given the matters that its thread has opened."""
        reachable = REACHABLE[self.scope]
        refs = {(scope, ref) for scope, ref in own_refs(self.person).items() if scope in reachable}
        match self.scope:
            case Scope.MATTER:
                refs.add((Scope.MATTER, self.scope_ref))
                if self.jurisdiction:
                    refs.add((Scope.JURISDICTION, self.jurisdiction))
            case Scope.FIRM:
                refs.update((Scope.MATTER, matter) for matter in opened_matters)
            case Scope.JURISDICTION:
                refs.add((Scope.JURISDICTION, self.scope_ref))
        every_jurisdiction = self.scope in (Scope.FIRM, Scope.ORG, Scope.USER)
        own = Reach(refs=frozenset(refs), every_jurisdiction=every_jurisdiction)
        return _intersect(own, self.parent.reach(opened_matters)) if self.parent else own


def _intersect(first: Reach, second: Reach) -> Reach:
    refs = {ref for ref in first.refs | second.refs if first.includes(*ref) and second.includes(*ref)}
    return Reach(
        refs=frozenset(refs), every_jurisdiction=first.every_jurisdiction and second.every_jurisdiction
    )


def to_thread_key(thread_id: str) -> str:
    return f"thread/{thread_id}"


def from_thread_key(key: str) -> str:
    """Return the thread's id, or the run's if it has no thread."""
    return key.partition("/")[2]


def parse_terms(request: OpenGrantRequest, person: Person) -> RunTerms:
    if "\0" in request.run_id + request.thread_id + request.agent_slug:
        raise Invalid("An id of the run contains a NUL character; remove it.")
    return _build_terms(
        request,
        person,
        run_id=request.run_id,
        thread_id=request.thread_id,
        agent={"slug": request.agent_slug, "name": request.agent_name},
        direct_structure=request.direct_structure,
    )


def parse_derived_terms(request: DeriveGrantRequest, person: Person) -> RunTerms:
    """Return the terms that the request asks for, before its parent narrows them."""
    if "\0" in request.run_id + request.agent_slug:
        raise Invalid("An id of the run contains a NUL character; remove it.")
    agent = {"slug": request.agent_slug, "name": request.agent_name}
    return _build_terms(request.terms, person, run_id=request.run_id, thread_id="", agent=agent)


def parse_own_terms(request: OpenOwnGrantRequest, person: Person) -> RunTerms:
    """The gateway names the run and the agent. The colon keeps them apart from any of the runtime's."""
    check_segment(request.session_id)
    return _build_terms(
        AgentTerms(scope=Scope.MATTER.to_proto(), scope_ref=request.matter, access=request.access),
        person,
        run_id=f"mcp:{request.session_id}",
        thread_id="",
        agent={"slug": "own:mcp", "name": f"{MCP_CLIENT} ({person.name[:_MAX_NAME_LENGTH]})"},
    )


def parse_hypothetical_terms(message: AgentTerms, person: Person) -> RunTerms:
    """Build the terms of a run that does not exist, for `Explain`."""
    agent = {"slug": "hypothetical", "name": "Hypothetical"}
    return _build_terms(message, person, run_id=str(uuid.uuid4()), thread_id="", agent=agent)


def _build_terms(message: OpenGrantRequest | AgentTerms, person: Person, /, **run: object) -> RunTerms:
    scope = Scope.from_proto(message.scope)
    if not (scope_ref := message.scope_ref or own_refs(person).get(scope)):
        raise Invalid(f"An agent with {scope} scope works on one {scope}; say which with scope_ref.")
    check_segment(scope_ref)
    access = {each.namespace: frozenset(map(Op.from_proto, each.ops)) for each in message.access}
    if not all(ops.issubset(VERBS) for ops in access.values()):
        raise Invalid(f"The agent asks for an op that is for people; give it only {', '.join(VERBS)}.")
    fields = {"person": person, "scope": scope, "scope_ref": scope_ref, "access": access}
    return validate_model(RunTerms, run | fields, "run")


class GrantStore:
    def __init__(self, database: Database) -> None:
        self._database = database
        # Terms never change, so any replica may cache them.
        self._cache: TTLCache[tuple[str, str], RunTerms] = TTLCache(_CACHE_SIZE, Grant.LIFETIME_SECONDS)

    async def save(
        self, terms: RunTerms, attachments: Collection[Path], renewable_seconds: float
    ) -> frozenset[Path]:
        """Return all the inbox files that are now attached to the run's thread."""
        until = time.time() + renewable_seconds
        stored, attached = await self._database.write(_save, terms, attachments, until)
        self._cache[terms.person.firm, terms.run_id] = stored
        return attached

    async def delete_expired(self) -> None:
        """A run that is resumed after this simply opens a new grant."""
        delete = runs.delete().where(runs.c.renewable_until < time.time() - _RETENTION_SECONDS)
        await self._database.write(lambda connection: connection.execute(delete).rowcount)

    async def load_terms(self, firm: str, run_id: str) -> RunTerms:
        if (terms := self._cache.get((firm, run_id))) is None:
            row = await self._database.read(_find_run, firm, run_id)
            terms = self._cache[firm, run_id] = RunTerms.model_validate_json(row.terms)
        return terms

    async def check_renewable(self, firm: str, run_id: str) -> int:
        """Return how many more seconds the run may continue without its person. Raises if there are none."""
        first = (await self.load_terms(firm, run_id)).lineage[-1]
        row = await self._database.read(_find_run, firm, first.run_id)
        if (seconds := int(row.renewable_until - time.time())) <= 0:
            raise Unauthenticated(RUN_EXPIRED)
        return seconds

    async def load_actor(self, terms: RunTerms) -> Actor:
        """Return the run as an actor, with its current reach."""
        key = terms.thread_key
        opens_matters = any(each.scope is Scope.FIRM for each in terms.lineage)
        opened = await self.opened_matters(terms.person, [key]) if opens_matters else {}
        reach = terms.reach(opened.get(key, ()))
        run = Run(id=terms.run_id, agent=terms.agent, reach=reach, direct_structure=terms.direct_structure)
        return Actor(Caller(person=terms.person, run=run), terms.access, key)

    async def opened_matters(self, person: Person, thread_keys: Collection[str]) -> dict[str, list[str]]:
        """Return the matters that each of the person's threads opened."""
        return await self._database.read(_find_opened, person, thread_keys)

    async def openers(self, firm: str, matter: str) -> dict[str, int]:
        """Return the id of each thread (or threadless run) that opened the matter, and how many it opened."""
        threads = sa.select(opened_matters.c.thread).filter_by(firm=firm)
        query = threads.where(opened_matters.c.thread.in_(threads.filter_by(matter=matter).correlate(None)))
        keys = await self._database.read(lambda connection: connection.scalars(query).all())
        return Counter(map(from_thread_key, keys))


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
        attached = await self.store.save(terms, inbox_paths, RENEWABLE_SECONDS)
        return self._sign(terms, max_lifetime), self._roots(actor, attached)

    async def derive(
        self, terms: RunTerms, parent_id: str, renewable_seconds: int
    ) -> tuple[SignedToken, list[Path]]:
        """Like `open`, for terms that a parent has narrowed. The person need not be present."""
        terms, rule = await self.evaluate(terms)
        actor = await self.store.load_actor(terms)
        if actor.caller.run and not actor.caller.run.reach.includes(terms.scope, terms.scope_ref):
            rule = Rule.OUT_OF_REACH
        event = _audit_event(GatewayCall.OPEN_GRANT, actor, terms)
        await self.audit.enforce(replace(event, detail=parent_id and f"for run {parent_id}"), rule)
        attached = await self.store.save(terms, (), renewable_seconds)
        return self._sign(terms, renewable_seconds), self._roots(actor, attached)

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

    def _roots(self, actor: Actor, attached: Collection[Path]) -> list[Path]:
        refs = sorted(actor.caller.run.reach.refs) if actor.caller.run else []
        return [
            Path(namespace.name, ref)
            for namespace in self.catalogue.namespaces()
            if actor.access.get(namespace.name)
            for scope, ref in refs
            if scope is namespace.scope
        ] + [path for path in sorted(attached, key=str) if actor.access.get(path.namespace)]


def _audit_event(op: str, actor: Actor, terms: RunTerms) -> AuditEvent:
    return AuditEvent(op, actor.caller, f"{terms.scope}:{terms.scope_ref}", matter=terms.matter)


def _save(
    connection: sa.Connection, terms: RunTerms, attachments: Collection[Path], until: float
) -> tuple[RunTerms, frozenset[Path]]:
    """Return the terms as they were first stored, and the thread's attachments."""
    key, stored = {"firm": terms.person.firm, "id": terms.run_id}, terms
    if (row := connection.execute(_SELECT_RUN, key).first()) is None:
        connection.execute(_INSERT_RUN, {**key, "terms": terms.model_dump_json(), "renewable_until": until})
    elif _without_name(stored := RunTerms.model_validate_json(row.terms)) == _without_name(terms):
        extend = runs.update().filter_by(**key).where(runs.c.renewable_until < until)
        connection.execute(extend.values(renewable_until=until))
    else:
        raise Conflict("That run id is in use on other terms; give each run its own.")
    return stored, filings.attach(connection, terms.person, terms.thread_key, attachments)


def _without_name(terms: RunTerms) -> dict[str, object]:
    """A person who has changed their name may still continue their run."""
    return dict(terms) | {"person": terms.person.model_dump(exclude={"name"})}


def _find_run(connection: sa.Connection, firm: str, run_id: str) -> sa.Row[str, float]:
    if (row := connection.execute(_SELECT_RUN, {"firm": firm, "id": run_id}).first()) is None:
        raise Unauthenticated("The gateway has no record of that run; open a grant for it first.")
    return row


def _find_opened(connection: sa.Connection, person: Person, threads: Collection[str]) -> dict[str, list[str]]:
    query = sa.select(opened_matters).filter_by(firm=person.firm, person=person.id)
    opened: dict[str, list[str]] = {}
    for row in connection.execute(query.where(opened_matters.c.thread.in_(threads))):
        opened.setdefault(row.thread, []).append(row.matter)
    return opened
