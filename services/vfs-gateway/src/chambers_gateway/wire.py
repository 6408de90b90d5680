"""Between the gateway's messages and its values."""

from pydantic import ValidationError

from chambers.vfs.v1 import vfs_pb2
from chambers_core.errors import Invalid
from chambers_core.people import Person
from chambers_core.tokens import Signed
from chambers_core.validation import problems
from chambers_gateway.terms import Terms, own_refs
from chambers_vfs.callers import Agent
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import check_segment


def terms_from(request: vfs_pb2.OpenGrantRequest, person: Person) -> Terms:
    scope = Scope.from_proto(request.scope)
    if not (scope_ref := request.scope_ref or own_refs(person).get(scope)):
        raise Invalid(f"An agent with {scope} scope works on one {scope}; say which, as the scope_ref.")
    check_segment(scope_ref)
    access = {each.namespace: frozenset(map(Op.from_proto, each.ops)) for each in request.access}
    if not all(ops.issubset(VERBS) for ops in access.values()):
        raise Invalid(f"The agent asks for an op that is for people; give it only {', '.join(VERBS)}.")
    try:
        return Terms(
            person=person,
            run_id=request.run_id,
            thread_id=request.thread_id,
            agent=Agent(slug=request.agent_slug, name=request.agent_name),
            scope=scope,
            scope_ref=scope_ref,
            access=access,
            direct_structure=request.direct_structure,
        )
    except ValidationError as error:
        raise Invalid(f"The run's terms are wrong ({problems(error)}); mend them.") from None


def credential_of(signed: Signed) -> vfs_pb2.Credential:
    credential = vfs_pb2.Credential(token=signed.token)
    credential.expire_time.FromSeconds(signed.expires_at)
    return credential
