"""The terms on which a run acts for a person: how they are parsed, and the reach that they give."""

import uuid
from collections.abc import Iterable

from pydantic import BaseModel, ConfigDict

from chambers.vfs.v1.oversight_pb2 import AgentTerms
from chambers.vfs.v1.vfs_pb2 import OpenGrantRequest, OpenOwnGrantRequest
from chambers_core.auth.people import Name, Person
from chambers_core.errors import Invalid
from chambers_core.validation import validate_model
from chambers_gateway.access.policy import AllowedOps, own_refs
from chambers_vfs.ops import REACHABLE, VERBS, Op, Scope
from chambers_vfs.paths import check_segment
from chambers_vfs.tickets import MCP_CLIENT, Agent, Reach

_MAX_NAME_LENGTH = 180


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

    @property
    def matter(self) -> str:
        """The run's matter, if it has one."""
        return self.scope_ref if self.scope is Scope.MATTER else ""

    @property
    def thread_key(self) -> str:
        """The key for the run's attachments and opened matters. A run without a thread has its own."""
        return to_thread_key(self.thread_id) if self.thread_id else f"run/{self.run_id}"

    def reach(self, opened_matters: Iterable[str]) -> Reach:
        """Return what the run may touch, given the matters that its thread has opened."""
        refs = {
            (scope, ref) for scope, ref in own_refs(self.person).items() if scope in REACHABLE[self.scope]
        }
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
        return Reach(refs=frozenset(refs), every_jurisdiction=every_jurisdiction)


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
    return validate_model(
        RunTerms, run | {"person": person, "scope": scope, "scope_ref": scope_ref, "access": access}, "run"
    )
