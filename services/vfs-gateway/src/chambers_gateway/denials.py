"""What a refused caller is told. It never depends on whether the target exists, and never quotes the path."""

from chambers_core.errors import Denied
from chambers_gateway.policy import Rule

_MESSAGES = {
    Rule.UNKNOWN_NAMESPACE: "There is no namespace called {namespace}; use one from the catalogue.",
    Rule.UNSUPPORTED_OP: "{namespace} does not support {op}; use an op that the catalogue lists for it.",
    Rule.PEOPLE_ONLY: "Only a person may {op}; ask the lawyer to do it.",
    Rule.NOT_IN_CONFIG: "This agent may not {op} in {namespace}; tell the lawyer what you could not do.",
    Rule.OUT_OF_REACH: "That path is outside this run's reach; stay within the roots that the run was given.",
    Rule.NOT_VISIBLE: "That is not yours to see, or does not exist; check it, or ask an admin for access.",
    Rule.MEMBERSHIP_UNKNOWN: "Access is denied while the matter's members cannot be checked; try again.",
}


def denial(rule: Rule, op: str = "", namespace: str = "") -> Denied:
    return Denied(_MESSAGES[rule].format(op=op, namespace=namespace))
