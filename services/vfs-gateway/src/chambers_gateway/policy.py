"""The decision. It is a pure function, and it denies unless every rule holds."""

from dataclasses import dataclass, field
from enum import StrEnum

from chambers_core.people import Person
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
    NOT_IN_CONFIG = "not-in-config"
    OUT_OF_REACH = "out-of-reach"
    NOT_VISIBLE = "not-visible"
    MEMBERSHIP_UNKNOWN = "membership-unknown"
    # The rest refuse a call that cannot be put to `decide` as it stands.
    BAD_CREDENTIAL = "bad-credential"
    BAD_PATH = "bad-path"
    BAD_SOURCE = "bad-source"
    ADAPTER_UNKNOWN = "adapter-unknown"


@dataclass(frozen=True)
class Actor:
    caller: Caller
    access: Access = field(default_factory=dict)
    """The run's config. A person who calls directly needs none."""
    attachments: frozenset[Path] = frozenset()
    """The inbox paths that the run's thread was given."""


def decide(actor: Actor, op: Op, path: Path, namespace: Namespace | None, member: bool | None) -> Rule:
    """`member` says whether the person may see the matter that the path is in; None means not known."""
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
        if (rule := visibility(actor.caller.person, scope, ref, member)) is not Rule.ALLOWED:
            return rule
    return Rule.ALLOWED


def targets_of(path: Path, namespace: Namespace) -> dict[Scope, str]:
    """The scopeRefs that a path touches. An inbox is always the caller's own, so it touches none."""
    if namespace.is_inbox(path.scope_ref):
        return {}
    if namespace.name == MATTERS and path.rest:
        return {Scope.FIRM: path.scope_ref, Scope.MATTER: path.rest[0]}
    return {namespace.scope: path.scope_ref}


def visibility(person: Person, scope: Scope, ref: str, member: bool | None) -> Rule:
    """Whether the person may see a scopeRef at all."""
    if scope is not Scope.MATTER:
        visible = scope is Scope.JURISDICTION or ref == own_refs(person)[scope]
    elif ref == INBOX:
        visible = False
    elif member is None:
        return Rule.MEMBERSHIP_UNKNOWN
    else:
        visible = member
    return Rule.ALLOWED if visible else Rule.NOT_VISIBLE
