"""Params, output, tools and hooks."""

import json
from datetime import date
from typing import Any

import pytest
from pydantic import BaseModel, Field

from chambers.agent.v1 import agent_pb2 as pb
from chambers_core.errors import DeniedForNow, TooLarge
from chambers_runtime import (
    Call,
    Denied,
    Hook,
    Invalid,
    NotFound,
    RunContext,
    Step,
    Unavailable,
    define_agent,
    tool,
)
from chambers_runtime.runs import tool_calls
from chambers_vfs.paths import Path
from tests.support.manual import examples
from tests.support.messages_api import call, reply, text
from tests.support.reference import running_reference
from tests.support.runtime import read_all, running_runtime

DONE = reply(text("Done."))


class Title(BaseModel):
    title: str = Field(max_length=10)


class Loose(BaseModel):
    fields: dict[str, str]


class Anything(BaseModel):
    fields: Any


class Tree(BaseModel):
    fields: "Tree | None" = None


def clerk(**fields):
    return define_agent(slug="clerk", prompt="Help.", **fields)


def memo_clerk(**fields):
    return clerk(scope="matter", vfs={"memos": ["read", "edit"]}, **fields)


async def test_invalid_output_goes_back_twice_on_both_transports(start_runtime, api):
    runtime = await start_runtime(clerk(output=Title))
    answers = ["Smith", '{"title": "Smith against Jones"}', 'Here:\n```json\n{"title": "Smith"}\n```']
    api.policy = lambda request: reply(text(answers[request.step]))
    events = await runtime.turn("", agent="clerk")
    response = await runtime.call("Run", turn=pb.Turn(agent="clerk", message="Name it."))
    assert events.of("data_output")[0].output_json == response.output_json == '{"title":"Smith"}'
    assert "title: String should have at most 10" in json.dumps(api.requests[2].body["messages"][-1])
    assert api.requests[0].body["output_config"]["format"]["schema"]["required"] == ["title"]


async def test_a_third_invalid_output_ends_the_run_and_not_the_thread(start_runtime, api):
    runtime = await start_runtime(clerk(output=Title))
    api.answer_with(reply(), DONE, DONE, reply(text('{"title": "Smith"}')))
    events = await runtime.turn("", agent="clerk")
    assert ("refused three times" in events.error, events.of("data_output"), len(api.requests)) == (
        True,
        [],
        3,
    )
    assert (await runtime.turn("", agent="clerk", thread_id=events.start.thread_id)).ending == "done"


@pytest.mark.parametrize("model", [Loose, Anything, Tree])
async def test_a_schema_that_the_api_cannot_enforce_is_asked_for_in_the_prompt(start_runtime, api, model):
    runtime = await start_runtime(clerk(output=model))
    api.answer_with(reply(text('{"fields": {}}')))
    assert (await runtime.turn("", agent="clerk")).ending == "done"
    assert "output_config" not in api.requests[0].body
    assert '"fields"' in api.requests[0].body["system"][0]["text"]


async def test_a_script_is_told_why_its_answer_was_refused_in_every_turn(start_runtime):
    def script(message):
        [refusal] = yield Step("{}")
        yield Step(json.dumps({"title": f"{message} {'Field required' in refusal.text}"}))

    runtime, thread = await start_runtime(clerk(output=Title), script=script), ""
    for message in "ab":
        events = await runtime.turn("", message, agent="clerk", thread_id=thread)
        thread = events.start.thread_id
        assert json.loads(events.of("data_output")[0].output_json) == {"title": f"{message} True"}


async def test_params_are_checked_and_shown_to_the_model(start_runtime, api):
    runtime = await start_runtime(clerk(params=Title), "slug='plain'")
    for agent, params, words in [
        ("clerk", "", "title: Field required"),
        ("clerk", "{", "JSON"),
        ("plain", "[1]", "no params"),
    ]:
        with pytest.raises(Invalid, match=words):
            await runtime.turn("", agent=agent, params_json=params)
    with pytest.raises(TooLarge, match="attach"):
        await runtime.turn("", "x" * 300_000, agent="plain")
    assert (await runtime.turn("", "", agent="clerk", params_json='{"title": "Smith"}')).ending == "done"
    assert 'Params: {"title":"Smith"}' in api.requests[0].opening


async def test_an_agent_without_a_thread_leaves_none(start_runtime, gateway):
    runtime = await start_runtime(clerk(thread=False))
    start = (await runtime.turn("", agent="clerk")).start
    assert (start.thread_id, list((await runtime.call("ListThreads")).threads)) == ("", [])
    assert (await read_all(runtime.attach(start.run_id))).text == "Hello."
    [row] = gateway.sql("SELECT id FROM threads", "runtime")
    with pytest.raises(NotFound):
        await runtime.call("GetThread", thread_id=row["id"])


async def test_a_tool_is_typed_and_reaches_only_what_the_grant_does(
    start_runtime, api, gateway, matter, advice, caplog
):
    @tool(read_only=True)
    async def peek(run: RunContext, path: str, on: date | None = None) -> Title:
        """Gives a memo's first words."""
        return Title(title=f"{(await run.vfs.read(path)).text[:3]} {on and on.year}")

    @tool(read_only=True)
    async def write_anyway(run: RunContext) -> object:
        """Writes."""
        return await run.vfs.edit(advice, {"text": "!"})

    def fail(run: RunContext) -> str:
        """Fails."""
        raise KeyError(run.message)

    runtime = await start_runtime(memo_clerk(tools=[peek, write_anyway, fail]))
    calls = {
        '{"title":"Set 2027"}': call("peek", path=advice, on="2027-03-04"),
        "on: Input should be a valid date": call("peek", path=advice, on="soon"),
        "reach": call("peek", path=f"memos://{await gateway.open_matter()}/advice"),
        "may only read": call("write_anyway"),
        "internal error": call("fail"),
    }
    api.answer_with(reply(*calls.values()), DONE)
    await runtime.turn(matter, "privileged", agent="clerk")

    for words, result in zip(calls, api.requests[1].results, strict=True):
        assert words in result["content"]
    assert api.requests[0].tools["peek"]["input_schema"]["required"] == ["path"]
    assert "KeyError" in caplog.text
    assert "privileged" not in json.dumps(api.requests[1].body["messages"][1:]) + caplog.text


async def test_hooks_are_called_at_each_point(start_runtime, api, memos, matter, advice):
    class Partner(Hook):
        async def context(self, run):
            return f"The advice so far: {(await run.vfs.read(advice)).text}"

        async def before_call(self, run, call):
            raise Denied(f"No {call.tool} today.")

        async def check_output(self, run, output):
            if "guarantee" in output:
                raise Invalid("Promise nothing.")

        async def at_end(self, run, ending):
            await run.vfs.edit(advice, {"text": f" {ending.reason} {ending.steps} {ending.output}"})

    runtime = await start_runtime(memo_clerk(hooks=[Partner()]))
    api.answer_with(
        reply(call("edit", path=advice, body={"text": "!"})), reply(text("I guarantee it.")), DONE
    )
    await runtime.turn(matter, agent="clerk")
    assert "The advice so far: Settle." in api.requests[0].opening
    assert api.requests[1].results[0]["content"] == "No edit today."
    assert "Promise nothing." in api.requests[2].body["messages"][-1]["content"][0]["text"]
    assert memos.memos[Path.parse(advice)] == b"Settle. done 3 Done."


async def test_cancelling_a_paused_run_runs_its_hook_and_not_its_call(
    start_runtime, api, memos, matter, advice
):
    class Partner(Hook):
        async def at_end(self, run, ending):
            await run.vfs.edit(advice, {"text": f" {ending.reason}"})

    @tool(approval=True)
    async def send(run: RunContext) -> str:
        """Sends it."""
        await run.vfs.edit(advice, {"text": " sent"})
        return "Sent."

    runtime = await start_runtime(memo_clerk(hooks=[Partner()], tools=[send]))
    api.answer_with(reply(call("send")), DONE)
    run_id = (await runtime.turn(matter, agent="clerk")).start.run_id
    await runtime.cancel(run_id)
    assert memos.memos[Path.parse(advice)] == b"Settle. cancelled"
    assert ((await read_all(runtime.attach(run_id))).ending, len(api.requests)) == ("cancelled", 1)


async def test_a_hook_that_fails_at_the_end_fails_the_run(start_runtime, api):
    class Filing(Hook):
        async def at_end(self, run, ending):
            raise Unavailable("The filing system is down.")

    runtime = await start_runtime(clerk(hooks=[Filing()], output=Title))
    api.answer_with(reply(text('{"title": "Smith"}')))
    events = await runtime.turn("", agent="clerk")
    assert (events.error, events.of("data_output")) == ("The filing system is down.", [])


@pytest.mark.parametrize("then", [Unavailable, DeniedForNow])
async def test_a_write_whose_response_is_lost_is_retried_with_the_same_id(
    then, runtime, api, memos, matter, advice, monkeypatch
):
    monkeypatch.setattr(tool_calls, "WRITE_RETRY_SECONDS", (0, 0))
    found, failures = memos._memo, iter([Unavailable, then, then])

    def lost(call):
        found(call)
        raise next(failures)("No answer came.")

    memos._memo = lost
    api.answer_with(reply(call("edit", path=advice, body={"text": "!"})), DONE)
    await runtime.turn(matter)
    assert (len(memos.calls), len({each.request for each in memos.calls})) == (3, 1)
    assert "may have taken effect" in api.requests[1].results[0]["content"]


async def test_the_manuals_agent_diarises_once_approved(trust, tmp_path, api):
    [source] = [each for each in examples("agents.md", "python") if "diarist" in each]
    (folder := tmp_path / "agents" / "diarist").mkdir(parents=True)
    (folder / "agent.py").write_text(source)

    def script(matter):
        [due] = yield Step("", Call("add_days", days=28))
        body = {"title": "Defence", "date": json.loads(due.text)}
        [made] = yield Step("", Call("create", path=f"keydates://{matter}", body=body))
        yield Step(json.dumps({"due": body["date"], "path": "keydates://invented"}))
        yield Step(json.dumps({"due": body["date"], "path": json.loads(made.text)["path"]}))

    async with (
        running_reference(trust, tmp_path) as firm,
        running_runtime(
            trust, tmp_path, firm.gateway.address, api, agents=folder.parent, script=script
        ) as runtime,
    ):
        matter = await firm.gateway.open_matter()
        paused = await runtime.turn(matter, matter, agent="diarist", params_json='{"served": "2027-03-04"}')
        [asked], run_id = paused.of("tool_approval_request"), paused.start.run_id
        await runtime.call("Approve", run_id=run_id, approval_id=asked.approval_id, approved=True)
        [output] = (await read_all(runtime.attach(run_id))).of("data_output")
        [entry] = (await firm.gateway.vfs().list(f"keydates://{matter}")).entries
    assert json.loads(output.output_json) == {"due": "2027-04-01", "path": str(entry.path)}
