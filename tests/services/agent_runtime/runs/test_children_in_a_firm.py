"""The agents of docs/reference/child-runs.md, with all the services."""

import asyncio
import json
import sqlite3
from contextlib import closing, suppress

import pytest

from chambers_cli.testing import running_firm
from chambers_client import Chambers
from chambers_core.errors import ChambersError
from chambers_vfs.admin import MembershipChange
from tests.support.gateway import eventually
from tests.support.langfuse_api import LangfuseApi
from tests.support.manual import examples
from tests.support.messages_api import API_KEY, HANG, call, reply, text


@pytest.fixture
def start(tmp_path, api):
    for source in examples("child-runs.md", "python"):
        file = tmp_path / source.splitlines()[0].removeprefix("# ")
        file.parent.mkdir(parents=True)
        file.write_text(source)
    model = {"script": None, "anthropic_api_key": API_KEY, "anthropic_base_url": api.url}
    return lambda **more: running_firm(agents=tmp_path / "agents", **model | more)


def survey(api, paths, find_law):
    def policy(request):
        if "find_laws" not in request.tools:
            return find_law(request)
        return reply(text(request.results[0]["content"]) if request.step else call("find_laws", paths=paths))

    api.policy = policy


def read_and_answer(request):
    if not request.step:
        return reply(call("read", path=request.opening.partition("message:\n- ")[2].split()[0]))
    laws = [law for law in ("England", "Scotland") if law in str(request.results)]
    return reply(text(json.dumps({"law": laws[0]}) if laws else "No."))


async def test_the_example_surveys_the_files_in_one_trace(start, api):
    with LangfuseApi() as langfuse:
        async with start(**langfuse.settings) as firm, Chambers(firm.runtime, firm.token()) as chambers:
            matter, vfs = await firm.open_matter(), firm.vfs()
            files = [
                await vfs.upload(f"files://{matter}", f"{law}.txt", f"The law of {law} applies.".encode())
                for law in ("England", "Scotland")
            ]
            survey(api, [*(str(each.path) for each in files), f"files://{matter}/gone"], read_and_answer)
            result = await chambers.run("surveyor", "Which laws?", scope=matter)
        first, second, missing = json.loads(result.text).values()
        assert (first, second) == ("England", "Scotland")
        assert "refused three times" in missing
        runs = [span for span in langfuse.spans if span["type"] == "agent"]
    [parent] = [span for span in runs if span.name == "surveyor"]
    assert [(span.trace, span.parent) for span in runs if span is not parent] == [
        (parent.trace, parent.id)
    ] * 3


@pytest.mark.parametrize("stopped_by", ["wall", "erasure"])
async def test_a_wall_or_an_erasure_stops_the_children_and_leaves_nothing(
    start, api, monkeypatch, stopped_by
):
    monkeypatch.setattr("chambers_runtime.runs.fan_out.ACCESS_CHECK_SECONDS", 0.1)
    monkeypatch.setattr("chambers_runtime.runs.model_calls.ACCESS_CHECK_SECONDS", 0)
    async with start(child_runs=2) as firm, Chambers(firm.runtime, firm.token()) as chambers:
        matter = await firm.open_matter()
        survey(api, [f"files://{matter}/{number}" for number in range(20)], lambda _: [HANG])
        running = asyncio.create_task(chambers.run("surveyor", "Which laws?", scope=matter, detached=True))

        async def are_two_running():
            return len(api.requests) == 3

        await eventually(are_two_running, 60)
        if stopped_by == "wall":
            await firm.vfs("admin").assign(matter, "lawyer", MembershipChange.WALL)
        else:
            assert not (await firm.vfs("admin").erase_matter(matter)).failed
        with suppress(ChambersError):
            await running

        async def is_nothing_left():
            tables = {"runtime": ["children", "child_batches"], "runtime-jobs": ["workflow_status"]}
            tables["runtime"].append("threads WHERE parent_thread != ''")
            return not any(count_rows(firm, file, table) for file in tables for table in tables[file])

        await eventually(is_nothing_left, 60)
        await asyncio.to_thread(api.hung_up.wait, 60)
        assert api.hung_up.is_set()
        assert len(api.requests) == 3


def count_rows(firm, file, table):
    [path] = firm.keys.private("runtime").parents[1].rglob(f"{file}.sqlite")
    with closing(sqlite3.connect(path)) as database:
        return database.execute(f"SELECT count(*) FROM {table}").fetchone()[0]
