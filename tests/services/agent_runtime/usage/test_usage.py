"""Usage and caps, through the command line, gRPC and the real Anthropic SDK."""

import asyncio
import csv
import io
import json
import subprocess
from datetime import date

import pytest

from chambers.agent.v1 import usage_pb2 as pb
from chambers.agent.v1.usage_pb2_grpc import UsageServiceStub
from chambers_client import Chambers
from chambers_core.errors import Denied, Invalid, TooLarge, Unavailable
from chambers_core.rpc.channels import connect
from chambers_core.rpc.statuses import translate_errors
from chambers_runtime import RunContext, define_agent
from chambers_runtime.usage import meter, store
from chambers_vfs.admin import AuditFilter, MembershipChange
from tests.support.commands import environment_with_chambers, run_chambers
from tests.support.gateway import eventually
from tests.support.manual import examples
from tests.support.messages_api import HANG, Refusal, call, reply, text
from tests.support.postgres import on_both_databases
from tests.support.runtime import read_until
from tests.support.trust import ADMIN, ALICE, BOB

CALL = 150
"""The tokens of each of the stand-in's replies: 100 in, 40 from the cache, and 10 out."""


async def ask(runtime, method, who=ADMIN, **fields):
    async with connect(runtime.address) as channel:
        request = getattr(pb, f"{method}Request")(**fields)
        with translate_errors("the runtime"):
            sent = getattr(UsageServiceStub(channel), method)(request, metadata=runtime.metadata(who))
            return [part async for part in sent] if method == "GetUsage" else await sent


async def totals(runtime, by, **fields):
    parts = await ask(runtime, "GetUsage", by=[by], **fields)
    return {getattr(row, by): row.total_tokens for part in parts for row in part.rows}


async def delegate(run: RunContext, count: int) -> list:
    """Asks another agent."""
    return [each.error or each.output for each in await run.agents.map("child", ["Go."] * count)]


FAMILY = (
    define_agent(slug="parent", prompt="parent.", scope="matter", tools=[delegate]),
    define_agent(slug="child", prompt="child.", scope="user"),
)


def delegating(count):
    def policy(request):
        is_first = request.body["system"][0]["text"].startswith("parent.") and not request.step
        return reply(call("delegate", count=count) if is_first else text("Done."))

    return policy


@pytest.fixture
def on_day(monkeypatch):
    def set_day(day):
        for module in ("store", "caps"):
            monkeypatch.setattr(f"chambers_runtime.usage.{module}.today", lambda: date.fromisoformat(day))

    return set_day


@on_both_databases
async def test_each_token_is_counted_once_across_replicas_and_children(
    start_runtime, database, gateway, matter, api, on_day
):
    one, other = [await start_runtime(*FAMILY, database=database) for _ in range(2)]
    api.policy, bobs = delegating(5), await gateway.open_matter(BOB)
    on_day("2027-03-31")
    runs = await asyncio.gather(*(each.turn(matter, agent="parent") for each in (one, other)))
    on_day("2027-04-01")
    await one.turn(bobs, who=BOB)
    await other.turn("", agent="child", who=BOB)

    assert len(api.requests) == 16
    assert await totals(one, "matter") == {matter: 14 * CALL, bobs: CALL, "": CALL}
    assert await totals(other, "agent") == {"parent": 4 * CALL, "child": 11 * CALL, "assistant": CALL}
    assert await totals(one, "person") == {ALICE.id: 14 * CALL, BOB.id: 2 * CALL}
    assert await totals(one, "model") == {runs[0].start.model: 16 * CALL}
    assert await totals(one, "month") == {"2027-03": 14 * CALL, "2027-04": 2 * CALL}
    assert await totals(one, "day", until="2027-04-01") == {"2027-03-31": 14 * CALL}
    assert await totals(one, "day", since="2027-04-01", agent="child") == {"2027-04-01": CALL}
    [whole] = await ask(one, "GetUsage")
    counts = {"input_tokens": 1600, "output_tokens": 160, "cache_read_input_tokens": 640, "calls": 16}
    assert list(whole.rows) == [pb.UsageRow(**counts, total_tokens=16 * CALL)]
    assert await totals(one, "matter", who=ADMIN.model_copy(update={"firm": "rival"})) == {}

    await ask(one, "SetCap", matter=bobs, tokens=CALL)
    with pytest.raises(TooLarge, match=r"This matter has reached its cap of 150 tokens .* until 1 May"):
        await other.turn(bobs, who=BOB)


async def test_a_reply_is_counted_as_it_arrives_and_a_repeated_save_adds_nothing(
    runtime, matter, api, monkeypatch
):
    api.answer_with(Refusal(500, "api_error"), [*reply(text("Wait."))[:-3], HANG], reply(text("Done.")))
    run_id = (await read_until(stream := runtime.stream(matter), "text_delta")).start.run_id

    async def is_saved():
        return await totals(runtime, "matter") == {matter: 141}

    # So a replica that dies now has lost nothing that the model reported.
    await eventually(is_saved)
    await runtime.cancel(run_id)
    stream.cancel()
    write, saves = meter.Database.write, []

    async def lose_acknowledgements(database, work, *arguments, **options):
        result = await write(database, work, *arguments, **options)
        if work is store.save_row:
            saves.append(arguments)
            raise Unavailable("The connection was lost.")
        return result

    monkeypatch.setattr(meter.Database, "write", lose_acknowledgements)
    assert (await runtime.turn(matter)).ending == "done"

    async def is_repeated():
        return any(saves.count(each) > 1 for each in saves)

    await eventually(is_repeated)
    assert await totals(runtime, "matter") == {matter: 141 + CALL}


async def test_a_cap_stops_a_run_between_steps_until_it_is_raised(
    runtime, gateway, matter, advice, api, on_day
):
    api.policy = lambda request: reply(call("read", path=advice) if request.step < 3 else text("Done."))
    on_day("2027-12-31")
    await ask(runtime, "SetCap", tokens=2 * CALL)
    stopped = await runtime.turn(matter)
    assert (stopped.ending, len(api.requests)) == ("error", 2)
    assert stopped.error == (
        "Your firm has reached its cap of 300 tokens for this month, so agents have stopped; "
        "ask an admin to raise it, or wait until 1 January."
    )
    api.policy = lambda request: reply(text("Done."))
    on_day("2028-01-01")
    assert (await runtime.turn(matter, "Go on.", thread_id=stopped.start.thread_id)).ending == "done"

    cap = (await ask(runtime, "SetCap", matter=matter, tokens=400, period=pb.CAP_PERIOD_TOTAL)).cap
    assert (cap.used_tokens, cap.set_by) == (3 * CALL, ADMIN.id)
    with pytest.raises(TooLarge, match="This matter has reached its cap of 400 tokens, so"):
        await runtime.turn(matter)
    with pytest.raises(Denied):
        await runtime.turn(matter, who=BOB)
    assert (await runtime.turn(await gateway.open_matter())).ending == "done"
    await ask(runtime, "SetCap", matter=matter)
    await ask(runtime, "SetCap", tokens=10**12)
    assert (await runtime.turn(matter)).ending == "done"


async def test_a_map_stops_at_the_cap(start_runtime, matter, api):
    runtime, api.policy = await start_runtime(*FAMILY, child_runs=1), delegating(12)
    await ask(runtime, "SetCap", matter=matter, tokens=4 * CALL)
    events = await runtime.turn(matter, agent="parent")
    results = json.loads(events.of("tool_output_available")[0].output)
    assert sorted(results) == ["Done."] * 3 + [events.error] * 9
    assert (len(api.requests), "cap of 600 tokens" in events.error) == (4, True)


async def test_each_change_to_a_cap_is_in_the_audit_log(runtime, gateway, matter):
    await ask(runtime, "SetCap", matter=matter, tokens=0, period="CAP_PERIOD_TOTAL")
    await ask(runtime, "SetCap", tokens=10**12)
    await ask(runtime, "SetCap")
    with pytest.raises(Invalid):
        await ask(runtime, "SetCap", tokens=-1)

    records = (await gateway.vfs(ADMIN).audit(AuditFilter(op="set-cap"), page_size=3)).records
    assert [(each.person, each.matter, each.detail, each.outcome) for each in records] == [
        (ADMIN.id, "", "removed", "allowed"),
        (ADMIN.id, "", "tokens=1000000000000 period=month", "allowed"),
        (ADMIN.id, matter, "tokens=0 period=total", "allowed"),
    ]


async def test_only_an_admin_who_is_not_walled_off_sees_or_caps_a_matter(runtime, gateway, matter, api):
    api.policy, other = lambda request: reply(text("Done.")), await gateway.open_matter(BOB)
    await runtime.turn(matter)
    await runtime.turn(other, who=BOB)
    await ask(runtime, "SetCap", matter=other, tokens=1000)
    for method in ("GetUsage", "SetCap", "ListCaps"):
        with pytest.raises(Denied, match="Only an admin"):
            await ask(runtime, method, ALICE)
    for wrong in ({"by": ["client"]}, {"since": "1/4/27"}, {"since": "2027-04-01", "until": "2027-04-01"}):
        with pytest.raises(Invalid):
            await ask(runtime, "GetUsage", **wrong)
    with pytest.raises(Invalid):
        await ask(runtime, "SetCap", tokens=-1)
    for method in ("GetUsage", "SetCap"):
        with pytest.raises(Denied, match="does not exist"):
            await ask(runtime, method, matter="mistyped")

    assert not (await ask(runtime, "GetUsage"))[0].incomplete
    await gateway.vfs(ADMIN).assign(other, ADMIN.id, MembershipChange.WALL)
    assert await totals(runtime, "person") == {ALICE.id: CALL}
    assert (await ask(runtime, "GetUsage"))[0].incomplete
    assert not (await ask(runtime, "ListCaps")).caps
    for method in ("GetUsage", "SetCap"):
        with pytest.raises(Denied):
            await ask(runtime, method, matter=other)


async def test_the_command_prints_json_csv_and_a_table(runtime, trust, gateway, tmp_path, api):
    def run(*arguments):
        env = {"CHAMBERS_RUNTIME": runtime.address}
        return asyncio.to_thread(run_chambers, tmp_path, trust.token(ADMIN), *arguments, env=env)

    api.policy, hostile = lambda request: reply(text("Done.")), ALICE.model_copy(update={"id": "=1+1"})
    await runtime.turn(matter := await gateway.open_matter(hostile), who=hostile)
    counts = {"input_tokens": 100, "output_tokens": 10, "cache_read_input_tokens": 40}
    counts |= {"cache_creation_input_tokens": 0, "total_tokens": 150, "calls": 1}
    assert (await run("usage", "--by", "matter", "--json"))["rows"] == [{"matter": matter, **counts}]
    printed = (await run("usage", "--by", "matter,person", "--csv")).stdout.removeprefix("\ufeff")
    assert list(csv.reader(io.StringIO(printed))) == [
        ["matter", "person", *counts],
        [matter, "'=1+1", *map(str, counts.values())],
    ]
    assert (await run("cap", "2000000")).stdout.split()[-5:] == [
        "(firm)",
        "2,000,000",
        "month",
        "150",
        ADMIN.id,
    ]


async def test_the_python_client_reports_and_caps(runtime, trust, gateway, matter, api, on_day, monkeypatch):
    monkeypatch.setattr("chambers_runtime.usage.servicer._ROWS_PER_MESSAGE", 1)
    api.policy, bobs = lambda request: reply(text("Done.")), await gateway.open_matter(BOB)
    on_day("2027-03-31")
    await runtime.turn(matter)
    on_day("2027-04-01")
    await runtime.turn(matter)
    await runtime.turn(bobs, who=BOB)

    async with Chambers(runtime.address, trust.token(ADMIN)) as admin:
        report = await admin.usage.report("matter")
        assert {row.matter: row.total_tokens for row in report.rows} == {matter: 2 * CALL, bobs: CALL}
        assert not report.incomplete
        scope = admin.matter(matter)
        [row] = (await admin.usage.report(["person", "day"], since=date(2027, 4, 1), matter=scope)).rows
        assert (row.person, row.day, row.input_tokens, row.calls) == (ALICE.id, "2027-04-01", 100, 1)

        monthly = await admin.usage.set_cap(1000)
        total = await admin.usage.set_cap(0, matter=scope, period="total")
        assert (monthly.matter, monthly.period, monthly.used_tokens) == ("", "month", 2 * CALL)
        assert (total.matter, total.period, total.tokens) == (matter, "total", 0)
        assert await admin.usage.caps() == [monthly, total]
        assert await admin.usage.set_cap(None, matter=scope) is None
        assert await admin.usage.caps() == [monthly]


async def test_the_documented_commands_run(runtime, trust, matter, tmp_path):
    env = {"CHAMBERS_RUNTIME": runtime.address, "CHAMBERS_TOKEN": trust.token(ADMIN), "MATTER": matter}
    command = ["bash", "-ec", "".join(examples("usage.md", "sh"))]
    await asyncio.to_thread(
        subprocess.run, command, cwd=tmp_path, env=environment_with_chambers() | env, check=True
    )
    assert [(cap.matter, cap.tokens) for cap in (await ask(runtime, "ListCaps")).caps] == [("", 500_000_000)]
