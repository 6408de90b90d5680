"""Threads: whose they are, reading them back, and walls."""

import pytest

from chambers_adapters import app as adapters
from chambers_core.database import Database
from chambers_core.errors import Conflict, Denied, Invalid, NotFound
from chambers_gateway.access import membership
from chambers_runtime import Hook, define_agent
from chambers_runtime.runs import model_calls, threads
from chambers_runtime.runs.storage import store
from chambers_runtime.runs.storage.records import MIGRATIONS
from chambers_vfs.admin import MembershipChange
from chambers_vfs.conformance import CheckOutcome, check
from chambers_vfs.kit import serve
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import NEW_MATTER, bare_gateway, until_described
from tests.support.memos import Letters
from tests.support.messages_api import HANG, call, reply, text
from tests.support.postgres import on_both_databases
from tests.support.runtime import Events, read_all, read_until
from tests.support.trust import ADMIN, BOB, RIVAL_ALICE, free_address

DONE = reply(text("Done."))
OPENER = define_agent(slug="opener", prompt="Help.", scope="firm", vfs={"matters": ["create", "list"]})


class RefusingHook(Hook):
    async def context(self, run):
        if run.message == "Refuse this":
            raise Invalid("Not now.")


@pytest.fixture(autouse=True)
def walls_act_at_once(monkeypatch):
    monkeypatch.setattr(membership, "CACHE_SECONDS", 0)
    monkeypatch.setattr(model_calls, "ACCESS_CHECK_SECONDS", 0)


async def listed(runtime, **fields) -> list[str]:
    return [thread.title for thread in (await runtime.call("ListThreads", **fields)).threads]


@on_both_databases
async def test_get_thread_returns_every_turn_and_the_active_run(runtime, api, matter, advice):
    api.answer_with(reply(call("read", path=advice)), DONE, [*DONE[:4], HANG])
    thread = (await runtime.turn(matter, "First?")).start.thread_id
    going = (await read_until(stream := runtime.stream("", "Second?", thread_id=thread), "text_delta")).start
    with pytest.raises(Conflict, match="busy"):
        await runtime.turn(matter, thread_id=thread)

    page = await runtime.call("GetThread", thread_id=thread)
    assert (page.thread.title, page.thread.scope_ref, page.thread.active_run_id) == (
        "First?",
        matter,
        going.run_id,
    )
    assert [message.user.message for message in page.messages] == ["First?", "", "Second?", ""]
    over, unfinished = (Events(list(message.assistant.events)) for message in page.messages[1::2])
    assert (over.text, over.ending, len(over.of("tool_output_available"))) == ("Done.", "done", 1)
    assert (await read_until(runtime.attach(going.run_id, unfinished.position), "text_delta")).text == "Done."
    stream.cancel()


async def test_a_thread_is_one_persons_with_one_agent_in_one_scope(start_runtime, gateway, matter):
    runtime = await start_runtime("slug='other'")
    thread = (await runtime.turn(matter)).start.thread_id
    await gateway.vfs(ADMIN).assign(matter, BOB.id)
    for who in (BOB, RIVAL_ALICE):
        assert await listed(runtime, who=who) == []
        for attempt in (
            runtime.turn(matter, who=who, thread_id=thread),
            runtime.call("GetThread", who, thread_id=thread),
        ):
            with pytest.raises(NotFound):
                await attempt
    for scope_ref, agent in [(await gateway.open_matter(), "assistant"), ("", "other")]:
        with pytest.raises(Invalid, match="begin a new one"):
            await runtime.turn(scope_ref, agent=agent, thread_id=thread)


async def test_threads_are_paged_filtered_and_searched(start_runtime, matter, either_database, monkeypatch):
    monkeypatch.setattr(threads, "THREADS_PER_PAGE", 2)
    runtime = await start_runtime("slug='other'", database=either_database)
    thread = (await runtime.turn(matter, "Rent review")).start.thread_id
    await runtime.turn(matter, "Break clause")
    await runtime.turn("", "Rent\0 in general", agent="other")
    await runtime.turn(matter, "And the Café?", thread_id=thread)

    token = (await runtime.call("ListThreads")).next_page_token
    assert await listed(runtime) == ["Rent review", "Rent in general"]
    assert await listed(runtime, page_token=token) == ["Break clause"]
    assert (
        await listed(runtime, scope_ref=matter)
        == await listed(runtime, agent="assistant")
        == ["Rent review", "Break clause"]
    )
    assert await listed(runtime, query="cafe RENT hello") == ["Rent review"]
    assert await listed(runtime, query="?") == await listed(runtime, agent="\0") == []
    for method, fields in [("ListThreads", {}), ("GetThread", {"thread_id": thread})]:
        with pytest.raises(Invalid, match="page token"):
            await runtime.call(method, page_token="zz_\0", **fields)


@pytest.mark.parametrize("touch", ["scope", "create", "list"])
async def test_losing_a_matter_closes_every_thread_that_touched_it(start_runtime, api, gateway, touch):
    runtime = await start_runtime(OPENER)
    matter = "" if touch == "create" else await gateway.open_matter()
    body = {"body": NEW_MATTER} if touch == "create" else {}
    api.answer_with(*([] if touch == "scope" else [reply(call(touch, path="matters://acme", **body))]), DONE)
    agent, scope_ref = ("assistant", matter) if touch == "scope" else ("opener", "")
    start = (await runtime.turn(scope_ref, agent=agent)).start
    [entry] = (await gateway.vfs().list("matters://acme")).entries

    await gateway.vfs(ADMIN).assign(entry.path.rest[0], "alice", MembershipChange.WALL)
    assert await listed(runtime) == []
    for attempt in (
        runtime.turn(scope_ref, agent=agent, thread_id=start.thread_id),
        runtime.call("GetThread", thread_id=start.thread_id),
        runtime.call("Approve", run_id=start.run_id),
        read_all(runtime.attach(start.run_id)),
    ):
        with pytest.raises(Denied, match="thread is closed"):
            await attempt


@on_both_databases
async def test_a_wall_ends_an_active_run(runtime, api, gateway, memos, matter, advice):
    memos.before_each = lambda: gateway.vfs(ADMIN).assign(matter, "alice", MembershipChange.WALL)
    api.answer_with(reply(call("read", path=advice)))
    assert "thread is closed" in (await runtime.turn(matter)).error
    assert len(api.requests) == 1


async def test_a_run_without_a_thread_is_purged_with_all_that_it_saved(start_runtime, gateway, tmp_path):
    runtime = await start_runtime("slug='brief', thread=False", "slug='kept'")
    for agent in ("brief", "kept"):
        await runtime.turn("", agent=agent)

    async def left():
        await database.write(store.delete_expired)
        return [
            len(gateway.sql(f"SELECT 1 FROM {table}", "runtime")) for table in ("threads", "runs", "saves")
        ]

    with Database(f"sqlite:///{tmp_path}/runtime.sqlite", MIGRATIONS) as database:
        assert await left() == [2, 2, 4]
        gateway.sql("UPDATE threads SET expires_at = expires_at - 24 * 3600", "runtime")
        assert await left() == [1, 1, 2]


async def test_the_namespace_passes_the_conformance_suite(runtime, trust):
    report = await check(runtime.address, trust.keys.private("gateway"))
    assert report.passed, str(report)
    passed = {(each.namespace, each.check) for each in report.with_outcome(CheckOutcome.PASSED)}
    assert {("tables", each) for each in ("samples", "firms-apart", "erasing", "deleting")} <= passed
    assert "threads" in dict(passed)


async def test_a_run_sees_only_threads_within_its_reach(trust, tmp_path, gateway, start_runtime, api, matter):
    listen, settings = free_address(), trust.adapter_settings(tmp_path)
    async with (
        adapters.start(settings) as matters,
        serve(settings, [Letters()]) as letters,
        bare_gateway(
            trust, tmp_path, {matters: ["matters"], letters: ["letters"], listen: ["threads"]}
        ) as gateway,
    ):
        runtime = await start_runtime(
            "slug='here', scope='matter'",
            "slug='chat'",
            define_agent(
                slug="sorter",
                prompt="Help.",
                scope="firm",
                vfs={"matters": ["list"], "letters": ["read"]},
                hooks=[RefusingHook()],
            ),
            listen=listen,
            gateway=gateway.address,
        )
        await until_described(gateway.vfs())
        enquiry = ["letters://inbox/enquiry"]
        api.answer_with(reply(call("list", path="matters://acme")), *[reply(text("Hello."))] * 7)
        await runtime.turn("", "Saw our title", agent="sorter", attachments=enquiry)
        thread = (await runtime.turn("", "Given it later", agent="sorter")).start.thread_id
        with pytest.raises(Invalid, match="Not now"):
            await runtime.turn("", "Refuse this", agent="sorter", thread_id=thread, attachments=enquiry)
        await runtime.turn("", "Go on", agent="sorter", thread_id=thread)
        other = await gateway.open_matter()
        await runtime.turn(matter, "Ours", agent="here")
        await runtime.turn("", "General", agent="chat")
        await runtime.turn(other, "Theirs", agent="here")
        await runtime.turn("", "Unfiled", agent="chat", attachments=enquiry)
        assert "- letters://inbox/enquiry" in api.requests[-1].opening
        paths = {entry.title: entry.path for entry in (await gateway.vfs().list("threads://alice")).entries}
        assert list(paths) == ["Unfiled", "Theirs", "General", "Ours", "Given it later", "Saw our title"]

        access = {"threads": [Op.READ, Op.LIST]}
        for scope, ref, seen in [(Scope.MATTER, matter, ["General", "Ours"]), (Scope.FIRM, "", ["General"])]:
            vfs = (await gateway.run(scope, ref, access)).vfs
            for query in ("", "hello"):
                entries = (await vfs.list("threads://alice", query=query)).entries
                assert [entry.title for entry in entries] == seen
            assert (
                await vfs.read(paths["General"])
            ).text == "## Alice Achebe\n\nGeneral\n\n## chat\n\nHello."
            for title in paths.keys() - seen:
                with pytest.raises(NotFound):
                    await vfs.read(paths[title])

        await gateway.vfs(ADMIN).assign(other, "alice", MembershipChange.REMOVE)
        assert len((await gateway.vfs().list("threads://alice")).entries) == 5
        with pytest.raises(Denied):
            await gateway.vfs().read(paths["Theirs"])
