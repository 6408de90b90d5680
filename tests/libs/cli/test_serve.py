"""`chambers serve`, as real processes."""

import asyncio
import json
import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.vfs.v1 import verbs_pb2
from chambers_core.addresses import reserve
from chambers_core.errors import Conflict, Denied, Unauthenticated, Unavailable
from chambers_core.rpc.channels import connect
from chambers_core.rpc.statuses import translate_errors
from chambers_ops.data_folder import lock_service
from chambers_ops.keys import LocalKeys
from chambers_ops.services import Service
from chambers_vfs.client import Vfs
from chambers_vfs.ops import Op, Scope
from tests.support.gateway import NEW_MATTER, Gateway, eventually
from tests.support.trust import ANY_PORT, Trust

APIS = {
    Service.RUNTIME: "chambers.agent.v1.AgentService",
    Service.GATEWAY: "chambers.vfs.v1.VfsService",
    Service.DOC_EDIT: "chambers.adapter.v1.AdapterService",
    Service.ADAPTERS: "chambers.adapter.v1.MembershipService",
}


@pytest.fixture
def data(tmp_path):
    return tmp_path / "data"


@pytest.fixture
def serve(data):
    with ExitStack() as stack:

        def serve(*arguments):
            command = [sys.executable, "-m", "chambers_cli", "serve", "--data", data, *arguments]
            process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.terminate)
            return process

        yield serve


def read_addresses(process) -> dict[str, str]:
    word, *pairs = (process.stdout.readline() or process.stderr.read()).split()
    assert word == "ready", " ".join([word, *pairs])
    return dict(pair.split("=") for pair in pairs)


def wait_for_exit(process) -> tuple[int, str, str]:
    out, err = process.communicate(timeout=60)
    return process.returncode, out, err


def has_stopped(data, service) -> bool:
    """A service's lock is held for as long as its process lives."""
    try:
        with lock_service(data, service):
            return True
    except Conflict:
        return False


async def healthy_apis(address) -> set[str]:
    async with connect(address) as channel:
        reflect = reflection_pb2_grpc.ServerReflectionStub(channel).ServerReflectionInfo
        [answer] = [
            each async for each in reflect([reflection_pb2.ServerReflectionRequest(list_services="")])
        ]
        names = {
            each.name for each in answer.list_services_response.service if each.name.startswith("chambers.")
        }
        for name in ("", *names):
            health = await health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=name)
            )
            assert health.status == health_pb2.HealthCheckResponse.SERVING
        return names


async def test_all_four_services_become_ready_enforce_access_and_stop_on_sigterm(serve, data):
    process = serve()
    addresses = read_addresses(process)

    for service, api in APIS.items():
        assert api in await healthy_apis(addresses[service])
    async with connect(addresses[Service.GATEWAY]) as channel, connect(addresses[Service.DOC_EDIT]) as direct:
        gateway = Gateway(addresses[Service.GATEWAY], channel, Trust(LocalKeys.ensure(data)), data)
        mine, other = await gateway.open_matter(), await gateway.open_matter()
        run = await gateway.run(Scope.MATTER, mine, {"documents": [Op.LIST, Op.READ]})

        assert (await run.vfs.list(f"documents://{mine}")).entries == []
        with pytest.raises(Denied, match="reach"):
            await run.vfs.read(f"documents://{other}/lease")
        with pytest.raises(Denied, match="may not edit"):
            await run.vfs.edit(f"documents://{mine}/lease", {})
        with pytest.raises(Unauthenticated, match="no token"):
            await Vfs(channel, "").list(f"documents://{mine}")
        with pytest.raises(Unauthenticated, match="no token"), translate_errors("doc-edit"):
            await AdapterServiceStub(direct).List(verbs_pb2.ListRequest(path=f"documents://{mine}"))

    process.terminate()
    assert wait_for_exit(process) == (0, "", "")
    assert all(has_stopped(data, service) for service in Service)


async def test_services_started_one_at_a_time_find_each_other(serve, data):
    address = json.loads(serve("vfs-gateway", "--json").stdout.readline())["ready"]["vfs-gateway"]
    read_addresses(serve("adapters"))

    async with connect(address) as channel:
        vfs = Vfs(channel, Trust(LocalKeys.ensure(data)).token())

        async def has_matters():
            return "matters" in (await vfs.catalogue()).namespaces

        await eventually(has_matters)
        assert "Smith v Jones" in (await vfs.read((await vfs.create("matters://acme", NEW_MATTER)).path)).text


@pytest.mark.parametrize("signum", [signal.SIGTERM, signal.SIGINT], ids=lambda signum: signum.name)
async def test_a_write_in_flight_finishes_before_the_service_stops(serve, data, signum):
    process = serve("adapters")
    address = read_addresses(process)["adapters"]
    trust, firm = Trust(LocalKeys.ensure(data)), "matters://acme"

    async with connect(address) as channel:
        adapter = AdapterServiceStub(channel)

        async def refuses_new_calls():
            try:
                with translate_errors("the adapter"):
                    await adapter.List(verbs_pb2.ListRequest(path=firm), metadata=trust.ticket(Op.LIST, firm))
            except Unavailable:
                return True
            return False

        with closing(sqlite3.connect(data / "adapters/adapters.sqlite", isolation_level=None)) as blocker:
            blocker.execute("BEGIN IMMEDIATE")
            write = adapter.Create(
                verbs_pb2.CreateRequest(path=firm, request_id="r", body_json=json.dumps(NEW_MATTER)),
                metadata=trust.ticket(Op.CREATE, firm),
            )
            assert not await refuses_new_calls()
            await asyncio.sleep(0.2)
            process.send_signal(signum)
            await eventually(refuses_new_calls)
            assert not write.done()

        assert (await write).created.id
    assert wait_for_exit(process) == (0, "", "")


async def test_no_service_outlives_a_supervisor_that_is_killed(serve, data):
    process = serve("adapters")
    read_addresses(process)

    process.kill()
    process.wait()

    assert await eventually(lambda: has_stopped(data, Service.ADAPTERS))


def test_a_busy_port_gets_one_sentence_and_leaves_nothing(serve, data):
    with reserve(ANY_PORT) as busy:
        port = busy.getsockname()[1]
        outcome = wait_for_exit(serve("--port", str(port)))

    assert outcome == (1, "", f"Port {port} is already in use; stop what is using it or choose another.\n")
    assert not data.exists()


def test_a_service_run_by_itself_reports_a_busy_port_in_the_same_words(trust, data):
    with reserve(ANY_PORT) as busy:
        port = busy.getsockname()[1]
        settings = {
            "CHAMBERS_LISTEN": f"127.0.0.1:{port}",
            "CHAMBERS_DATA": str(data),
            "CHAMBERS_GATEWAY_PUBLIC_KEY": str(trust.keys.public("gateway")),
        }
        command = [sys.executable, "-m", "chambers_adapters"]
        done = subprocess.run(command, env=os.environ | settings, capture_output=True, text=True, timeout=60)

    assert done.returncode == 1
    assert done.stderr == f"Port {port} is already in use; stop what is using it or choose another.\n"


async def test_a_second_server_on_the_same_folder_is_refused(serve, data):
    address = read_addresses(serve("adapters"))["adapters"]
    saved = (data / "addresses.json").read_text()

    code, _, err = wait_for_exit(serve())

    assert (code, len(err.splitlines()), "already serving" in err) == (1, 1, True)
    assert (data / "addresses.json").read_text() == saved
    assert await healthy_apis(address)


def test_a_service_that_cannot_start_is_named_with_its_cause(serve, data):
    LocalKeys.ensure(data).public("gateway").write_text("damaged")

    code, out, err = wait_for_exit(serve("adapters"))

    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert "The adapters service stopped" in err
    assert "gateway.pub is not a file of public keys" in err
