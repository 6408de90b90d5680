"""The terms on which a run acts for a person, and the reach that follows from them."""

from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from chambers_core.auth.people import Name, Person
from chambers_vfs.callers import Agent, Reach
from chambers_vfs.ops import REACHABLE, Op, Scope

Access = dict[str, frozenset[Op]]
"""An agent's VFS config: the ops that it may use in each namespace."""


class Terms(BaseModel):
    model_config = ConfigDict(frozen=True)

    person: Person
    run_id: Name
    thread_id: str
    agent: Agent
    scope: Scope
    scope_ref: Name
    access: Access
    direct_structure: bool = False
    jurisdiction: str = ""
    """That of the run's matter, if it has one."""

    @property
    def matter(self) -> str:
        """The run's matter, if it has one."""
        return self.scope_ref if self.scope is Scope.MATTER else ""

    @property
    def thread(self) -> str:
        """The key of what the run opens and is given. A run without a thread shares that with no other."""
        return thread_key(self.thread_id) if self.thread_id else f"run/{self.run_id}"


def thread_key(thread_id: str) -> str:
    return f"thread/{thread_id}"


def id_in(key: str) -> str:
    """The thread's, or that of the run which has none."""
    return key.partition("/")[2]


def own_refs(person: Person) -> dict[Scope, str]:
    """The one firm, org and user root that a person may see."""
    return {Scope.FIRM: person.firm, Scope.ORG: person.org, Scope.USER: person.id}


def reach_of(terms: Terms, opened_matters: Iterable[str]) -> Reach:
    """What the run may touch, given the matters that its thread has opened."""
    refs = {(scope, ref) for scope, ref in own_refs(terms.person).items() if scope in REACHABLE[terms.scope]}
    match terms.scope:
        case Scope.MATTER:
            refs.add((Scope.MATTER, terms.scope_ref))
            if terms.jurisdiction:
                refs.add((Scope.JURISDICTION, terms.jurisdiction))
        case Scope.FIRM:
            refs.update((Scope.MATTER, matter) for matter in opened_matters)
        case Scope.JURISDICTION:
            refs.add((Scope.JURISDICTION, terms.scope_ref))
    return Reach(refs=frozenset(refs), every_jurisdiction=terms.scope in (Scope.FIRM, Scope.ORG, Scope.USER))
