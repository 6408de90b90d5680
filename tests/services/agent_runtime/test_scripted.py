from chambers_runtime import Call, Step, Steps
from chambers_runtime.models.scripted import NOTICE


def quote(message: str) -> Steps:
    found, denied = yield Step("Reading.", Call("read", path=message), Call("read", path="memos://other/a"))
    yield Step(f" {found.text.split()[0]} {found.failed} {denied.failed}")


def trail_off(message: str) -> Steps:
    yield Step("", Call("read", path=message))


async def test_a_script_says_that_it_is_one_and_its_calls_are_real(start_runtime, api, matter, advice):
    events = await (await start_runtime(script=quote)).turn(matter, advice)
    assert events.of("start")[0].model == "scripted"
    assert "scripted" in NOTICE
    assert (events.text, events.ending) == (f"{NOTICE}Reading. Settle. False True", "done")
    assert api.requests == []


async def test_a_script_that_runs_out_ends_the_run(start_runtime, matter, advice):
    events = await (await start_runtime(script=trail_off)).turn(matter, advice)
    assert (events.ending, events.of("finish")[0].steps) == ("done", 2)


async def test_a_fault_ends_the_run_without_quoting_its_cause(start_runtime, matter, caplog):
    def faulty(message: str) -> Steps:
        raise KeyError(message)

    events = await (await start_runtime(script=faulty)).turn(matter, "privileged")
    assert events.ending == "error"
    assert "KeyError" in caplog.text
    assert "privileged" not in events.error + caplog.text
