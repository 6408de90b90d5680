import asyncio

import pytest
from grpc_health.v1 import health_pb2, health_pb2_grpc

from chambers_core.errors import Invalid, Unavailable
from chambers_core.rpc.channels import connect
from chambers_core.serving import grpc_server
from chambers_core.settings import ServiceSettings
from tests.support.trust import ANY_PORT


async def test_a_second_server_cannot_share_a_port(tmp_path):
    async with grpc_server(ServiceSettings(listen=ANY_PORT, data=tmp_path)) as address:
        with pytest.raises(Unavailable, match=f"Port {address.partition(':')[2]} is already in use"):
            await grpc_server(ServiceSettings(listen=address, data=tmp_path)).__aenter__()


async def test_a_burst_within_a_firms_limit_is_answered_whole(tmp_path):
    async with (
        grpc_server(ServiceSettings(listen=ANY_PORT, data=tmp_path)) as address,
        connect(address) as channel,
    ):
        check, request = health_pb2_grpc.HealthStub(channel).Check, health_pb2.HealthCheckRequest()
        await check(request)
        answers = await asyncio.gather(*(check(request) for _ in range(1500)))
    assert {each.status for each in answers} == {health_pb2.HealthCheckResponse.SERVING}


@pytest.mark.parametrize(("listen", "reason"), [("0.0.0.0:0", "needs TLS"), ("7400", "host:port")])
async def test_an_unsafe_or_malformed_address_is_refused(tmp_path, listen, reason):
    with pytest.raises(Invalid, match=reason):
        await grpc_server(ServiceSettings(listen=listen, data=tmp_path)).__aenter__()


def test_missing_settings_are_named():
    with pytest.raises(Invalid, match=r"CHAMBERS_LISTEN.*CHAMBERS_DATA"):
        ServiceSettings.from_environment()
