"""Who may start a run, and what the run can then touch."""

import pytest

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.auth.people import Principal
from chambers_core.auth.tokens import RuntimeCredential
from chambers_core.errors import Denied, Invalid, NotFound, Unauthenticated, Unavailable
from chambers_core.rpc.channels import bearer_metadata
from chambers_core.rpc.statuses import translate_errors
from chambers_vfs.paths import Path
from tests.support.messages_api import call, reply, text
from tests.support.trust import BOB, RIVAL_ALICE, free_address, person

DONE = reply(text("Done."))


async def test_a_run_is_denied_another_matter_even_of_its_own_person(runtime, api, gateway, memos, matter):
    secret = Path("memos", await gateway.open_matter(), ("secret",))
    memos.memos[secret] = b"Privileged."
    calls = [
        call("read", path=str(secret)),
        call("read", path=f"{secret}-that-does-not-exist"),
        call("edit", path=str(secret), body={"text": "!"}),
        call("create", path=f"memos://{matter}", body={"name": "copy", "from_path": str(secret)}),
    ]
    api.answer_with(reply(*calls), DONE)
    events = await runtime.turn(matter)

    [denial] = {result["content"] for result in api.requests[1].results}
    assert "outside this run's reach" in denial
    assert [each.error_text for each in events.of("tool_output_error")] == [denial] * 4
    assert memos.calls == []


async def test_an_op_outside_the_config_is_neither_offered_nor_allowed(
    start_runtime, api, memos, matter, advice
):
    runtime = await start_runtime("slug='reader', scope='matter', vfs={'memos': ['read']}")
    calls = call("edit", path=advice, body={"text": "!"}), call("list", path="matters://acme")
    api.answer_with(reply(*calls), DONE)
    await runtime.turn(matter, agent="reader")

    assert list(api.requests[0].tools) == ["read"]
    edit, listing = (result["content"] for result in api.requests[1].results)
    assert "may not edit in memos" in edit
    assert "may not list in matters" in listing
    assert memos.calls == []


async def test_the_adapter_learns_the_person_and_agent_from_the_grant(runtime, api, memos, matter, advice):
    api.answer_with(reply(call("edit", path=advice, body={"text": "!"})), DONE)
    [start] = (await runtime.turn(matter)).of("start")
    caller = memos.calls[0].caller
    assert (caller.person.id, caller.author, caller.run.id) == ("alice", "Assistant", start.run_id)


@pytest.mark.parametrize("who", [BOB, RIVAL_ALICE], ids=["colleague", "other firm"])
async def test_no_run_starts_on_a_matter_that_the_person_may_not_see(runtime, api, matter, who):
    with pytest.raises(Denied):
        await runtime.turn(matter, who=who)
    assert api.requests == []


async def test_every_call_needs_a_persons_token(runtime, api, trust, matter):
    turn = pb.Turn(agent="assistant", message="Advise.", scope_ref=matter)
    for metadata in (
        (),
        bearer_metadata("nonsense"),
        bearer_metadata(trust.sign("runtime", RuntimeCredential())),
    ):
        for answer in (
            runtime.stub.Stream(pb.StreamRequest(turn=turn), metadata=metadata).read(),
            runtime.stub.Run(pb.RunRequest(turn=turn), metadata=metadata),
            runtime.stub.Cancel(pb.CancelRequest(run_id="1"), metadata=metadata),
            runtime.stub.ListAgents(pb.ListAgentsRequest(), metadata=metadata),
        ):
            with pytest.raises(Unauthenticated), translate_errors("the runtime"):
                await answer
    assert api.requests == []


async def test_an_agent_runs_only_for_its_principals(start_runtime):
    runtime = await start_runtime("slug='intake', principals=['admin']")
    with pytest.raises(Denied, match="only for the principal admin"):
        await runtime.turn("", agent="intake")
    admin = person("Ada Adler", principal=Principal.ADMIN)
    assert (await runtime.turn("", agent="intake", who=admin)).ending == "done"
    listed = await runtime.stub.ListAgents(pb.ListAgentsRequest(), metadata=runtime.metadata())
    assert "intake" not in [agent.slug for agent in listed.agents]


async def test_a_config_that_does_not_fit_the_catalogue_disables_that_agent_alone(start_runtime, matter):
    runtime = await start_runtime("slug='typo', scope='matter', vfs=MATTER_VFS.without('memo')")
    with pytest.raises(Invalid, match=r"'typo'.*without\('memo'\).*choose from memos"):
        await runtime.turn(matter, agent="typo")
    listed = await runtime.stub.ListAgents(pb.ListAgentsRequest(), metadata=runtime.metadata())
    disabled = {agent.slug: bool(agent.disabled_reason) for agent in listed.agents}
    assert (disabled["typo"], disabled["assistant"]) == (True, False)
    assert (await runtime.turn(matter)).ending == "done"


async def test_a_turn_that_cannot_start_says_why(runtime, api, matter):
    with pytest.raises(NotFound, match="those that you may run are: assistant"):
        await runtime.turn(matter, agent="laurence")
    with pytest.raises(Invalid, match="message is blank"):
        await runtime.turn(matter, " \n")
    with pytest.raises(Invalid, match="matter"):
        await runtime.turn("")
    assert api.requests == []


async def test_the_runtime_starts_without_the_gateway(start_runtime, matter):
    runtime = await start_runtime(gateway=free_address())
    with pytest.raises(Unavailable, match="Cannot reach the gateway"):
        await runtime.turn(matter)
