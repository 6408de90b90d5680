"""A readiness probe. `python -m chambers_core.probe HOST:PORT` exits with 0 if the service is ready."""

import asyncio
import sys

import grpc
from grpc_health.v1 import health_pb2, health_pb2_grpc

from chambers_core.rpc.channels import connect


async def is_ready(address: str) -> bool:
    # A new channel each time, because one that has failed backs off before it tries again.
    async with connect(address) as channel:
        check = health_pb2_grpc.HealthStub(channel).Check  # type: ignore[attr-defined]
        try:
            response = await check(health_pb2.HealthCheckRequest(), timeout=5)
        except grpc.aio.AioRpcError:
            return False
    return bool(response.status == health_pb2.HealthCheckResponse.SERVING)


if __name__ == "__main__":
    sys.exit(not asyncio.run(is_ready(sys.argv[1])))
