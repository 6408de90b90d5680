import json

import pytest

from chambers_runtime import Call, Invalid, Step, Steps
from chambers_runtime.models.protocol import ModelRequest
from chambers_runtime.models.scripted import NOTICE, ScriptedModel


def quote(message: str) -> Steps:
    found, denied = yield Step("Reading.", Call("read", path=message), Call("read", path="memos://other/a"))
    yield Step(f" {found.text.split()[0]} {found.failed} {denied.failed}")


def ends_after_a_call(message: str) -> Steps:
    yield Step("", Call("read", path=message))


async def test_a_script_says_that_it_is_one_and_its_calls_are_real(start_runtime, api, matter, advice):
    events = await (await start_runtime(script=quote)).turn(matter, advice)
    assert events.of("start")[0].model == "scripted"
    assert "scripted" in NOTICE
    assert (events.text, events.ending) == (f"{NOTICE}Reading. Settle. False True", "done")
    assert api.requests == []


async def test_a_script_that_runs_out_ends_the_run(start_runtime, matter, advice):
    events = await (await start_runtime(script=ends_after_a_call)).turn(matter, advice)
    assert (events.ending, events.of("finish")[0].steps) == ("done", 2)


async def test_an_exception_is_located_in_the_script_without_being_quoted(start_runtime, matter, caplog):
    def faulty(message: str) -> Steps:
        yield Step("", Call("read", path="memos://other/a"))
        raise KeyError(message)

    events = await (await start_runtime(script=faulty)).turn(matter, "privileged")
    assert events.ending == "error"
    line = faulty.__code__.co_firstlineno + 2
    assert f"script raised KeyError (test_scripted.py, line {line}, in faulty)" in events.error
    assert "privileged" not in events.error + caplog.text


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (lambda: None, "raised TypeError; fix"),
        (lambda message: (yield json.loads("{")), r"JSONDecodeError \(test_scripted.py, line \d+, .*; then"),
        (lambda message: Step("Returned."), "other than a step"),
        (lambda message: (yield "Only text."), "other than a step"),
        (lambda message: (yield Step(Call("list"))), "other than a step"),
        (lambda message: (yield Step("", [Call("list")])), "other than a step"),
        (lambda message: (yield Step("", Call("list", path=object()))), "other than a step"),
    ],
)
async def test_each_mistake_in_a_script_is_blamed_on_the_script(script, words):
    with pytest.raises(Invalid, match=words):
        await anext(ScriptedModel(script).stream(ModelRequest("", [], [])))
