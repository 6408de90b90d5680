"""Between the gateway's messages and its values."""

from chambers.vfs.v1 import vfs_pb2
from chambers.vfs.v1.oversight_pb2 import AgentTerms
from chambers_core.auth.people import Person, Principal
from chambers_core.auth.tokens import SignedToken
from chambers_core.errors import Invalid
from chambers_core.validation import validate_model
from chambers_gateway.terms import Terms, own_refs
from chambers_vfs.callers import MCP_CLIENT
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import check_segment

_LONGEST_NAME = 180


def terms_from(request: vfs_pb2.OpenGrantRequest, person: Person) -> Terms:
    if "\0" in request.run_id + request.thread_id + request.agent_slug:
        raise Invalid("An id of the run holds a NUL character; remove it.")
    return _terms(
        request,
        person,
        run_id=request.run_id,
        thread_id=request.thread_id,
        agent={"slug": request.agent_slug, "name": request.agent_name},
        direct_structure=request.direct_structure,
    )


def own_terms(request: vfs_pb2.OpenOwnGrantRequest, person: Person) -> Terms:
    """The person chooses no name. No slug or run id of the runtime's has a colon, so these pass for none."""
    check_segment(request.session_id)
    return _terms(
        AgentTerms(scope=Scope.MATTER.to_proto(), scope_ref=request.matter, access=request.access),
        person,
        run_id=f"mcp:{request.session_id}",
        thread_id="",
        agent={"slug": "own:mcp", "name": f"{MCP_CLIENT} ({person.name[:_LONGEST_NAME]})"},
    )


def imagined_terms(agent: AgentTerms, person: Person, run_id: str) -> Terms:
    """The terms of a run that is only asked about."""
    return _terms(agent, person, run_id=run_id, thread_id="", agent={"slug": "imagined", "name": "Imagined"})


def colleague_of(asker: Person, person_id: str) -> Person:
    """Someone else at the asker's firm, of whom only the id is known. An empty id means the asker."""
    if person_id in ("", asker.id):
        return asker
    check_segment(person_id)
    return validate_model(Person, dict(asker) | {"id": person_id, "principal": Principal.LAWYER}, "person")


def _terms(given: vfs_pb2.OpenGrantRequest | AgentTerms, person: Person, /, **run: object) -> Terms:
    scope = Scope.from_proto(given.scope)
    if not (scope_ref := given.scope_ref or own_refs(person).get(scope)):
        raise Invalid(f"An agent with {scope} scope works on one {scope}; say which with scope_ref.")
    check_segment(scope_ref)
    access = {each.namespace: frozenset(map(Op.from_proto, each.ops)) for each in given.access}
    if not all(ops.issubset(VERBS) for ops in access.values()):
        raise Invalid(f"The agent asks for an op that is for people; give it only {', '.join(VERBS)}.")
    return validate_model(
        Terms, run | {"person": person, "scope": scope, "scope_ref": scope_ref, "access": access}, "run"
    )


def credential_of(signed: SignedToken) -> vfs_pb2.Credential:
    credential = vfs_pb2.Credential(token=signed.token)
    credential.expire_time.FromSeconds(signed.expires_at)
    return credential
