"""The decision. It is a pure function, and it denies unless every rule holds."""

from collections.abc import Collection
from dataclasses import dataclass, field
from enum import Enum, StrEnum, auto

from chambers_core.auth.people import Person, Principal
from chambers_gateway.terms import Access, own_refs
from chambers_vfs.callers import Caller
from chambers_vfs.namespaces import INBOX, MATTERS, Namespace
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import Path


class Rule(StrEnum):
    """What settled a call, as the audit log records it."""

    ALLOWED = "allowed"
    UNKNOWN_NAMESPACE = "unknown-namespace"
    UNSUPPORTED_OP = "unsupported-op"
    PEOPLE_ONLY = "people-only"
    ADMINS_ONLY = "admins-only"
    NOT_IN_CONFIG = "not-in-config"
    OUT_OF_REACH = "out-of-reach"
    NOT_VISIBLE = "not-visible"
    WALLED = "walled"
    MEMBERSHIP_UNKNOWN = "membership-unknown"
    # The rest refuse a call that cannot be put to `decide` as it stands.
    BAD_CREDENTIAL = "bad-credential"
    BAD_PATH = "bad-path"
    BAD_SOURCE = "bad-source"
    BAD_REQUEST = "bad-request"
    ADAPTER_UNKNOWN = "adapter-unknown"
    # This follows the record of an allowed call.
    ADAPTER_REFUSED = "adapter-refused"


class Standing(Enum):
    """Where a person stands with one matter."""

    MEMBER = auto()
    OUTSIDER = auto()
    WALLED = auto()
    UNKNOWN = auto()


_RULES = {
    Standing.MEMBER: Rule.ALLOWED,
    Standing.OUTSIDER: Rule.NOT_VISIBLE,
    Standing.WALLED: Rule.WALLED,
    Standing.UNKNOWN: Rule.MEMBERSHIP_UNKNOWN,
}


@dataclass(frozen=True)
class Actor:
    caller: Caller
    access: Access = field(default_factory=dict)
    """The run's config. A person who calls directly needs none."""
    thread: str = ""
    """The key of the run's thread."""
    attachments: frozenset[Path] = frozenset()
    """The inbox paths that the run's thread was given."""


def decide(actor: Actor, op: Op, path: Path, namespace: Namespace | None, standing: Standing) -> Rule:
    """`standing` is the person's with the matter that the path is in, if it is in one."""
    if namespace is None:
        return Rule.UNKNOWN_NAMESPACE
    if op not in namespace.ops:
        return Rule.UNSUPPORTED_OP
    targets = targets_of(path, namespace)
    if run := actor.caller.run:
        if op not in VERBS:
            return Rule.PEOPLE_ONLY
        if op not in actor.access.get(namespace.name, ()):
            return Rule.NOT_IN_CONFIG
        if not all(run.reach.includes(scope, ref) for scope, ref in targets.items()):
            return Rule.OUT_OF_REACH
        if namespace.is_inbox(path.scope_ref) and not any(each.covers(path) for each in actor.attachments):
            return Rule.OUT_OF_REACH
    for scope, ref in targets.items():
        if (rule := visibility(actor.caller.person, scope, ref, standing)) is not Rule.ALLOWED:
            return rule
    return Rule.ALLOWED


def targets_of(path: Path, namespace: Namespace) -> dict[Scope, str]:
    """The scopeRefs that a path touches. An inbox is always the caller's own, so it touches none."""
    if namespace.is_inbox(path.scope_ref):
        return {}
    if namespace.name == MATTERS and path.rest:
        return {Scope.FIRM: path.scope_ref, Scope.MATTER: path.rest[0]}
    return {namespace.scope: path.scope_ref}


def matter_of(path: Path, namespace: Namespace) -> str:
    """The matter that a path is in, if any."""
    return targets_of(path, namespace).get(Scope.MATTER, "")


def visibility(person: Person, scope: Scope, ref: str, standing: Standing) -> Rule:
    """Whether the person may see a scopeRef at all. Being an admin counts for nothing here."""
    if scope is Scope.MATTER:
        return Rule.NOT_VISIBLE if ref == INBOX else _RULES[standing]
    visible = scope is Scope.JURISDICTION or ref == own_refs(person)[scope]
    return Rule.ALLOWED if visible else Rule.NOT_VISIBLE


def visibility_of_original(standings: Collection[Standing]) -> Rule:
    """A file in a person's inbox is theirs to see while they are a member of each matter that holds it."""
    lost = (each for each in (Standing.WALLED, Standing.OUTSIDER, Standing.UNKNOWN) if each in standings)
    return _RULES[next(lost, Standing.MEMBER)]


def oversight(person: Person, standing: Standing) -> Rule:
    """Whether the person may staff a matter and see who touched it. That takes an admin with no wall."""
    if person.principal is not Principal.ADMIN:
        return Rule.ADMINS_ONLY
    return Rule.ALLOWED if standing is Standing.OUTSIDER else _RULES[standing]
