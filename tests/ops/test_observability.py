"""Logs, traces, metrics, readiness and the drain."""

import asyncio
import json
import subprocess
import sys
import uuid
from collections import defaultdict

import psycopg
import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from chambers.vfs.v1 import verbs_pb2, vfs_pb2_grpc
from chambers_core import database
from chambers_core.probe import is_ready
from chambers_core.rpc.channels import bearer_metadata, connect
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services
from chambers_vfs.client import Vfs
from chambers_vfs.kit import serve
from tests.support.gateway import NEW_MATTER, bare_gateway, eventually, running_gateway
from tests.support.memos import Hung
from tests.support.postgres import new_database
from tests.support.stand_in import Handler, StandIn
from tests.support.trust import free_address

MARKER = "Zanzibar"
REQUEST = str(uuid.uuid4())


class Collector(Handler):
    def do_POST(self) -> None:
        self.server.received[self.path].append(self.rfile.read(int(self.headers["content-length"])))
        self.send_json(200, "")


async def send_requests(local) -> None:
    token = local.keys.person_token("alice", "acme").token
    async with connect(local.addresses[Service.GATEWAY]) as channel:
        matter = (await Vfs(channel, token).create("matters://acme", NEW_MATTER | {"title": MARKER})).id
        read = vfs_pb2_grpc.VfsServiceStub(channel).Read
        for sent in (REQUEST, f"{MARKER} and others v Smith"):
            metadata = (*bearer_metadata(token), ("x-request-id", sent), ("tracestate", f"a={MARKER}"))
            call = read(verbs_pb2.ReadRequest(path=f"files://{matter}/{MARKER}.pdf"), metadata=metadata)
            assert (await call.code()).name == "NOT_FOUND"


@pytest.fixture(scope="module")
def observed(tmp_path_factory):
    data, services = tmp_path_factory.mktemp("observed"), [Service.GATEWAY, Service.ADAPTERS]
    with StandIn(Collector) as collector:
        collector.received = defaultdict(list)
        settings = {"CHAMBERS_OTLP_ENDPOINT": collector.url, "CHAMBERS_LOG_LEVEL": "debug"}
        with local_services(data, services, environment=settings) as local:
            asyncio.run(send_requests(local))
    return "".join((data / service / "log").read_text() for service in services), collector.received


def test_one_id_follows_a_request_through_each_services_log(observed):
    lines = [json.loads(line) for line in observed[0].splitlines() if REQUEST in line]
    assert {(line["service"], line["method"].partition("/")[2], line["code"]) for line in lines} == {
        ("chambers_gateway", "Read", "NOT_FOUND"),
        ("chambers_adapters", "Check", "OK"),
        ("chambers_adapters", "Read", "NOT_FOUND"),
    }


def test_a_trace_spans_services(observed):
    spans = {
        span.name: span
        for body in observed[1]["/v1/traces"]
        for resource in ExportTraceServiceRequest.FromString(body).resource_spans
        for scope in resource.scope_spans
        for span in scope.spans
        if REQUEST in str(span.attributes)
    }
    outer, inner = spans["chambers.vfs.v1.VfsService/Read"], spans["chambers.adapter.v1.AdapterService/Read"]
    assert (inner.trace_id, inner.parent_span_id) == (outer.trace_id, outer.span_id)


def test_calls_are_measured_and_no_client_text_goes_anywhere(observed):
    log, received = observed
    metrics, traces = (b"".join(received[f"/v1/{kind}"]) for kind in ("metrics", "traces"))
    assert all(each in metrics for each in (b"rpc.server.call.duration", b"VfsService/Create", b"NOT_FOUND"))
    assert MARKER.encode() not in log.encode() + metrics + traces


def test_telemetry_is_not_imported_unless_it_is_configured():
    apps = ", ".join(f"chambers_{name}.app" for name in ("gateway", "adapters", "docedit"))
    subprocess.run(
        [sys.executable, "-c", f"import sys, {apps}; sys.exit('opentelemetry' in sys.modules)"], check=True
    )


async def test_readiness_follows_the_database_and_liveness_does_not(trust, tmp_path, postgres, monkeypatch):
    monkeypatch.setattr(database, "CHECK_SECONDS", 0.05)
    url = new_database(postgres)
    name = psycopg.conninfo.conninfo_to_dict(url)["dbname"]
    async with bare_gateway(trust, tmp_path, {}, database=url) as gateway:

        async def is_unready() -> bool:
            return not await is_ready(gateway.address)

        assert await is_ready(gateway.address)
        with psycopg.connect(host=postgres, user="chambers", dbname="postgres", autocommit=True) as server:
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
            server.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname = %s", [name]
            )
            await eventually(is_unready)
            check = health_pb2_grpc.HealthStub(gateway.channel).Check
            alive = await check(health_pb2.HealthCheckRequest(service="liveness"))
            assert alive.status == health_pb2.HealthCheckResponse.SERVING
            server.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
        await eventually(lambda: is_ready(gateway.address))


async def test_a_call_in_flight_finishes_while_its_service_drains(trust, tmp_path):
    hung, address = Hung(), free_address()
    adapter = serve(trust.adapter_settings(tmp_path, address), [hung])
    await adapter.__aenter__()
    async with running_gateway(trust, tmp_path, {address: ["hung"]}) as gateway:
        call = asyncio.create_task(gateway.vfs().list("hung://acme"))
        await eventually(lambda: hung.waiting)
        draining = asyncio.create_task(adapter.__aexit__(None, None, None))

        async def is_draining() -> bool:
            return not await is_ready(address)

        await eventually(is_draining)
        hung.released.set()
        assert not (await call).entries
        await draining
