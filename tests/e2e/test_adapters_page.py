"""Runs the examples of the adapter tutorial and reference, changing only the port."""

import json
import re
import runpy
import subprocess
from contextlib import contextmanager
from functools import partial

import jwt
import pytest

from chambers.agent.v1.agent_pb2 import RunRequest, Turn
from chambers.agent.v1.agent_pb2_grpc import AgentServiceStub
from chambers_adapters import app as adapters_app
from chambers_cli.options import DEFAULT_DATA
from chambers_core.errors import Denied
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_ops.keys import LocalKeys
from chambers_vfs.client import Vfs
from chambers_vfs.conformance import on_trial
from chambers_vfs.kit import Path, serve
from chambers_vfs.tickets import Ticket
from practice.adapter import start as start_practice
from tests.support import manual
from tests.support.gateway import NEW_MATTER, bare_gateway, until_described
from tests.support.messages_api import call, reply, text
from tests.support.trust import free_address, person

examples = partial(manual.examples, "adapter.md")


@contextmanager
def running(command, **options):
    """Starts the command, and yields the first line that it prints."""
    output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(f"exec env {command}", **output, **options) as process:
        try:
            yield process.stdout.readline()
        finally:
            process.terminate()


async def test_a_new_namespace_reaches_lawrence_with_no_restart(terminal, api):
    address = free_address()
    write, start, add = (each.replace("127.0.0.1:7500", address) for each in examples("sh"))
    options = {"shell": True, "cwd": terminal.folder, "text": True, "env": terminal.environment()}

    def shell(commands):
        return subprocess.check_output(f"set -e\n{commands}", **options)

    with running("chambers serve", **options) as ready:
        assert ready.startswith("ready"), ready
        services = dict(re.findall(r"(\S+)=(\S+)", ready))
        token = LocalKeys.of(terminal.folder / DEFAULT_DATA).person_token("ada", "acme").token
        async with connect(services["vfs-gateway"]) as gateway, connect(services["agent-runtime"]) as runtime:
            vfs = Vfs(gateway, token)
            matter = (await vfs.create("matters://acme", NEW_MATTER)).id
            root = f"expenses://{matter}"

            async def tools_offered(*replies):
                api.answer_with(*replies, reply(text("Done.")))
                turn = Turn(agent="lawrence", scope_ref=matter, message="Note the court fee.")
                await AgentServiceStub(runtime).Run(RunRequest(turn=turn), metadata=bearer_metadata(token))
                tools = api.requests[-1].body["tools"]
                return {tool["name"] for tool in tools if "expenses://" in tool["description"]}

            assert await tools_offered() == set()

            assert "2 passed" in shell(write)
            with running(start, **options):
                assert "passed, 0 failed, 0 skipped." in shell(add)
                await until_described(vfs, "expenses")
                create_fee = reply(call("create", path=root, body={"title": "Court fee", "text": "£455"}))
                assert await tools_offered(create_fee) == {"read", "list", "create", "edit"}
                [entry] = (await vfs.list(root)).entries
                assert (await vfs.read(entry.path)).text == "# Court fee\nBy Lawrence\n\n£455"


async def test_the_class_serves_its_court_and_passes_the_suite(tmp_path):
    [source] = examples("python")
    (tmp_path / "courts.py").write_text(source)
    courts = runpy.run_path(str(tmp_path / "courts.py"))["Courts"]()

    async with on_trial(partial(serve, adapters=[courts]), tmp_path) as trial:
        report, visitor = await trial.check(), await trial.visitor("courts")
        page = await visitor.read(Path.parse("courts://england-wales/high-court"))

    assert report.passed, str(report)
    assert "Strand" in page.text


def test_the_ticket_is_the_one_that_the_gateway_signs(trust):
    header, payload = map(json.loads, manual.examples("adapters.md", "json"))

    token = trust.sign("gateway", Ticket.model_validate(payload))

    assert jwt.get_unverified_header(token) == header
    assert jwt.decode(token, options={"verify_signature": False}) | {"exp": payload["exp"]} == payload


async def test_a_firms_own_matters_adapter_decides_access(trust, tmp_path):
    async with (
        start_practice(trust.adapter_settings(tmp_path / "practice")) as practice,
        adapters_app.start(trust.adapter_settings(tmp_path)) as reference,
        bare_gateway(trust, tmp_path, {practice: ["matters"], reference: ["notes"]}) as gateway,
    ):
        ada = gateway.vfs(person("Ada"))
        await until_described(ada)
        await ada.create("notes://2027-014", {"title": "Call", "text": "Mina rang."})
        assert [each.title for each in (await ada.list("matters://acme")).entries] == ["Lee v Harbour"]
        for outsider in (person("Bob"), person("Cat"), person("Ada", "rival")):
            with pytest.raises(Denied):
                await gateway.vfs(outsider).list("notes://2027-014")
