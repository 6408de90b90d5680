"""What a refused caller is told. It never depends on whether the target exists, and never quotes the path."""

from collections.abc import Iterable

from chambers_core.errors import Denied, DeniedForNow
from chambers_gateway.policy import Rule

_NOT_VISIBLE = "That is not yours to see, or does not exist; check it, or ask an admin for access."

_MESSAGES = {
    Rule.UNKNOWN_NAMESPACE: "There is no namespace called {namespace}; use one from the catalogue.",
    Rule.UNSUPPORTED_OP: "{namespace} does not support {op}; use an op that the catalogue lists for it.",
    Rule.PEOPLE_ONLY: "Only a person may {op}; ask the lawyer to do it.",
    Rule.ADMINS_ONLY: "Only an admin may {op}; ask one of the firm's admins.",
    Rule.NOT_IN_CONFIG: "This agent may not {op} in {namespace}; tell the lawyer what you could not do.",
    Rule.OUT_OF_REACH: "That path is outside this run's reach; stay within the roots that the run was given.",
    Rule.NOT_VISIBLE: _NOT_VISIBLE,
    Rule.WALLED: _NOT_VISIBLE,
    Rule.MEMBERSHIP_UNKNOWN: "Access is denied while the matter's members cannot be checked; try again.",
}

# For `Explain`, whose reader is not the one who was refused.
_REASONS = _MESSAGES | {
    Rule.ALLOWED: "Every rule holds. That does not say that anything is there.",
    Rule.PEOPLE_ONLY: "Only a person may {op}, never an agent.",
    Rule.NOT_IN_CONFIG: "The agent's VFS config does not list {op} for {namespace}.",
    Rule.OUT_OF_REACH: "The path is outside the reach that the agent's scope and attachments give the run.",
    Rule.NOT_VISIBLE: "The person may not see that matter, firm, org or user root, or it does not exist.",
    Rule.WALLED: "An ethical wall keeps the person from that matter.",
}


def denial(rule: Rule, op: str = "", namespace: str = "") -> Denied:
    kind = DeniedForNow if rule is Rule.MEMBERSHIP_UNKNOWN else Denied
    return kind(_MESSAGES[rule].format(op=op, namespace=namespace))


def unsupported(op: str, namespace: str, instead: Iterable[str]) -> Denied:
    return Denied(f"{namespace} does not support {op}; use one of {', '.join(instead)}.")


def reason(rule: Rule, op: str, namespace: str) -> str:
    return _REASONS[rule].format(op=op, namespace=namespace)
