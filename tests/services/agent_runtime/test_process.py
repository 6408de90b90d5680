"""`python -m chambers_runtime`, with none of its peers."""

import asyncio

from grpc_health.v1 import health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection_pb2, reflection_pb2_grpc

from chambers_core.rpc.channels import connect
from chambers_ops.services import Service
from chambers_ops.supervisor import local_services

SERVICE = "chambers.agent.v1.AgentService"


def test_the_runtime_serves_health_and_reflection(tmp_path):
    async def ask(address: str):
        async with connect(address) as channel:
            health = await health_pb2_grpc.HealthStub(channel).Check(
                health_pb2.HealthCheckRequest(service=SERVICE)
            )
            request = reflection_pb2.ServerReflectionRequest(file_containing_symbol=SERVICE)
            stub = reflection_pb2_grpc.ServerReflectionStub(channel)
            return health, await stub.ServerReflectionInfo([request]).read()

    with local_services(tmp_path, [Service.RUNTIME], environment={"ANTHROPIC_API_KEY": ""}) as local:
        health, reflected = asyncio.run(ask(local.addresses[Service.RUNTIME]))
    assert health.status == health_pb2.HealthCheckResponse.SERVING
    assert b"ListAgents" in reflected.file_descriptor_response.file_descriptor_proto[0]
