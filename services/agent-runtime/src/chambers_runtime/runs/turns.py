"""What a turn must be before anything is done for it."""

import hashlib
import time
import uuid
from typing import Any

from pydantic import ValidationError
from pydantic_core import to_json

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Person
from chambers_core.errors import Invalid, TooLarge
from chambers_core.validation import describe_errors
from chambers_runtime.framework.definition import AgentDefinition
from chambers_runtime.runs.storage.records import ThreadRecord
from chambers_vfs.ops import Scope

LONGEST_TURN_BYTES = 240_000
_LONGEST_TITLE = 80
_UNFINISHED_KEPT_SECONDS = 30 * 24 * 3600


def check_turn(agent: AgentDefinition, turn: pb.Turn) -> None:
    if turn.ByteSize() > LONGEST_TURN_BYTES:
        raise TooLarge(f"The turn is over {LONGEST_TURN_BYTES // 1000} KB; upload long text and attach it.")
    if params_of(agent, turn) is None and not (turn.message.strip() or turn.attachments):
        raise Invalid("The message is blank; say what the agent is to do.")
    if turn.thread_id and not agent.thread:
        raise Invalid(f"The agent {agent.slug!r} keeps no thread; leave thread_id out.")


def params_of(agent: AgentDefinition, turn: pb.Turn) -> Any:
    if agent.params is None:
        if "".join(turn.params_json.split()) not in ("", "{}"):
            raise Invalid(f"The agent {agent.slug!r} takes no params; leave them out.")
        return None
    try:
        return agent.params.model_validate_json(turn.params_json or "{}")
    except ValidationError as error:
        raise Invalid(f"The params are wrong ({describe_errors(error)}); mend them and try again.") from None


def run_id_of(person: Person, turn: pb.Turn) -> str:
    if not turn.request_id:
        return uuid.uuid4().hex
    return hashlib.sha256(to_json([person.firm, person.id, turn.request_id])).hexdigest()[:32]


def new_thread(agent: AgentDefinition, person: Person, turn: pb.Turn, run_id: str) -> ThreadRecord:
    words = "".join(
        each if each.isprintable() else " " for each in turn.message.strip()[:_LONGEST_TITLE]
    ).split()
    return ThreadRecord(
        firm=person.firm,
        # From the run, so that a turn which is sent again asks the gateway for the same terms.
        id=hashlib.sha256(run_id.encode()).hexdigest()[:32],
        person=person.id,
        agent=agent.slug,
        scope=agent.scope,
        scope_ref=turn.scope_ref,
        title=" ".join(words) or agent.name,
        matters=frozenset([turn.scope_ref] if agent.scope is Scope.MATTER else []),
        expires_at=None if agent.thread else time.time() + _UNFINISHED_KEPT_SECONDS,
    )


def check_continues(thread: ThreadRecord, agent: AgentDefinition, turn: pb.Turn) -> None:
    if (thread.agent, thread.scope) != (agent.slug, agent.scope):
        raise Invalid(f"The thread is with {thread.agent!r}, in {thread.scope} scope; begin a new one.")
    if turn.scope_ref not in ("", thread.scope_ref):
        raise Invalid(f"The thread belongs to another {thread.scope}; begin a new one.")
