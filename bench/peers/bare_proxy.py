"""A `grpc.aio` proxy that forwards a read and does nothing else. It prints its address."""

import sys

import grpc
import uvloop

from chambers.adapter.v1.adapter_pb2_grpc import AdapterServiceStub
from chambers.vfs.v1 import verbs_pb2, vfs_pb2_grpc


class Proxy(vfs_pb2_grpc.VfsServiceServicer):
    def __init__(self, adapter: str) -> None:
        self._adapter = AdapterServiceStub(grpc.aio.insecure_channel(adapter))

    async def Read(self, request: verbs_pb2.ReadRequest, context: grpc.aio.ServicerContext) -> object:
        return await self._adapter.Read(request, metadata=context.invocation_metadata())


async def main() -> None:
    server = grpc.aio.server()
    vfs_pb2_grpc.add_VfsServiceServicer_to_server(Proxy(sys.argv[1]), server)
    port = server.add_insecure_port("127.0.0.1:0")
    await server.start()
    print(f"127.0.0.1:{port}", flush=True)
    await server.wait_for_termination()


uvloop.run(main())
