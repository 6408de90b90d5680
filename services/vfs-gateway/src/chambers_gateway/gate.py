"""The way from a call to a ticket: parse the path, decide, and record."""

from dataclasses import dataclass, replace

from chambers_core.errors import Invalid, TooLarge
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial, unsupported
from chambers_gateway.inboxes import Inboxes
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, Standing, decide, matter_of
from chambers_gateway.runs import Runs
from chambers_vfs.bodies import object_from
from chambers_vfs.namespaces import Namespace, Operation
from chambers_vfs.ops import VERBS, Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Ticket

_MOST_SOURCES = 100


@dataclass(frozen=True)
class Admission:
    ticket: Ticket
    attempt: Attempt
    """As the audit log has it."""


class Gate:
    def __init__(
        self, catalogue: LiveCatalogue, membership: Membership, inboxes: Inboxes, runs: Runs, audit: AuditLog
    ) -> None:
        self._catalogue = catalogue
        self._membership = membership
        self._inboxes = inboxes
        self._runs = runs
        self._audit = audit

    async def admit(
        self, actor: Actor, op: Op, path: str, *, body: str = "", request_id: str = ""
    ) -> Admission:
        """What a ticket for this call may say. Either way, the decision is on record when this ends."""
        target, namespace, attempt = await self.locate(Attempt(op, actor.caller, request_id=request_id), path)
        rule = await self.decide(actor, op, target, namespace)
        if namespace is None or rule is not Rule.ALLOWED:
            await self._audit.record(attempt, rule)
            if namespace and rule is Rule.UNSUPPORTED_OP:
                usable = VERBS if actor.caller.run else (*VERBS, Op.UPLOAD, Op.DOWNLOAD, Op.LOAD)
                raise unsupported(op, namespace.name, (each for each in usable if each in namespace.ops))
            raise denial(rule, op, target.namespace)

        async with self._audit.refusals(attempt, Rule.BAD_SOURCE):
            named = _paths_in(body, namespace.ops[op])
            sources = [await self.admit(actor, Op.READ, each, request_id=request_id) for each in named]
        await self._audit.record(attempt, rule, durable=op.writes)
        paths = tuple(source.ticket.path for source in sources)
        return Admission(Ticket(caller=actor.caller, op=op, path=target, sources=paths), attempt)

    async def locate(self, attempt: Attempt, path: str) -> tuple[Path, Namespace | None, Attempt]:
        """The path as a value, its namespace if there is one, and the attempt with its place filled in."""
        async with self._audit.refusals(attempt, Rule.BAD_PATH):
            target = Path.parse(path)
        # Until its namespace says otherwise, a scopeRef may be a matter that the log must keep behind a wall.
        attempt = replace(attempt, path=path, matter=target.scope_ref)
        async with self._audit.refusals(attempt, Rule.ADAPTER_UNKNOWN):
            namespace = self._catalogue.namespace(target.namespace)
        if namespace:
            attempt = replace(attempt, matter=matter_of(target, namespace))
        return target, namespace, attempt

    async def decide(self, actor: Actor, op: Op, path: Path, namespace: Namespace | None) -> Rule:
        """Fetch what the decision needs, and make it. Nothing is recorded."""
        if namespace and actor.caller.run and namespace.is_inbox(path.scope_ref):
            actor = replace(actor, attachments=await self._runs.attachments(actor))
        # Membership is asked for only when nothing else denies, so a run cannot probe beyond its reach.
        rule = decide(actor, op, path, namespace, Standing.UNKNOWN)
        if namespace and rule is Rule.MEMBERSHIP_UNKNOWN:
            answer = await self._membership.check(actor.caller.person, matter_of(path, namespace))
            return decide(actor, op, path, namespace, answer.standing)
        if namespace and rule is Rule.ALLOWED and path.rest and namespace.is_inbox(path.scope_ref):
            return (await self._inboxes.rules(actor.caller.person, [path]))[path]
        return rule


def _paths_in(body: str, operation: Operation) -> list[str]:
    if not operation.path_fields:
        return []
    fields = object_from(body)
    paths: list[str] = []
    for name in operation.path_fields:
        match fields.get(name):
            case None:
                pass
            case str(path):
                paths.append(path)
            case list(several) if all(isinstance(path, str) for path in several):
                paths.extend(several)
            case _:
                raise Invalid(
                    f"The field {name} holds something other than paths; give each path as a string."
                )
    if len(paths) > _MOST_SOURCES:
        raise TooLarge(f"The body names more than {_MOST_SOURCES} paths; split it into several calls.")
    return paths
