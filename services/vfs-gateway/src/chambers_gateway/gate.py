"""The way from a call to a ticket: parse the path, decide, and record."""

from dataclasses import replace

from chambers_core.errors import Invalid, TooLarge
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.catalogue import LiveCatalogue
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, decide, targets_of
from chambers_gateway.runs import Runs
from chambers_vfs.bodies import object_from
from chambers_vfs.namespaces import Namespace, Operation
from chambers_vfs.ops import Op, Scope
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Ticket

_MOST_SOURCES = 100


class Gate:
    def __init__(self, catalogue: LiveCatalogue, membership: Membership, runs: Runs, audit: AuditLog) -> None:
        self._runs = runs
        self._catalogue = catalogue
        self._membership = membership
        self._audit = audit

    async def admit(self, actor: Actor, op: Op, path: str, *, body: str = "", request_id: str = "") -> Ticket:
        """What a ticket for this call may say. Either way, the decision is on record when this ends."""
        attempt = Attempt(op, actor.caller, request_id=request_id)
        async with self._audit.refusals(attempt, Rule.BAD_PATH):
            target = Path.parse(path)
        attempt = replace(attempt, path=path)
        async with self._audit.refusals(attempt, Rule.ADAPTER_UNKNOWN):
            namespace = self._catalogue.namespace(target.namespace)

        rule = await self._decide(actor, op, target, namespace)
        if namespace is None or rule is not Rule.ALLOWED:
            await self._audit.record(attempt, rule)
            raise denial(rule, op, target.namespace)

        async with self._audit.refusals(attempt, Rule.BAD_SOURCE):
            named = _paths_in(body, namespace.ops[op])
            sources = [(await self.admit(actor, Op.READ, each, request_id=request_id)).path for each in named]
        await self._audit.record(attempt, rule, durable=op.writes)
        return Ticket(caller=actor.caller, op=op, path=target, sources=tuple(sources))

    async def _decide(self, actor: Actor, op: Op, path: Path, namespace: Namespace | None) -> Rule:
        if namespace and namespace.is_inbox(path.scope_ref):
            actor = replace(actor, attachments=await self._runs.attachments(actor.caller))
        # Membership is asked for only when nothing else denies, so a run cannot probe beyond its reach.
        rule = decide(actor, op, path, namespace, member=None)
        if namespace and rule is Rule.MEMBERSHIP_UNKNOWN:
            answer = await self._membership.check(
                actor.caller.person, targets_of(path, namespace)[Scope.MATTER]
            )
            return decide(actor, op, path, namespace, member=answer.member if answer else None)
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
