"""Test an agent in a throw-away firm. Every service is the real one, and only the model follows a script."""

import asyncio
import inspect
import os
import pathlib
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Unpack

import grpc

from chambers_adapters import app as adapters
from chambers_client import Approver, Chambers, Result
from chambers_client.client import TurnOptions
from chambers_core.addresses import reserve
from chambers_core.rpc.channels import connect
from chambers_docedit import app as doc_edit
from chambers_docedit.settings import DocEditSettings
from chambers_gateway import app as gateway
from chambers_gateway.settings import GatewaySettings
from chambers_ops.keys import LocalKeys
from chambers_ops.services import NAMESPACES, Service
from chambers_runtime import Steps
from chambers_runtime import app as runtime
from chambers_runtime.models.scripted import Script
from chambers_runtime.settings import RuntimeSettings
from chambers_vfs.client import Vfs
from chambers_vfs.kit import AdapterSettings

FIRM = "acme"
_ANY_PORT = "127.0.0.1:0"
_START_SECONDS = 60


@dataclass
class Firm:
    """Has one person of each principal, `lawyer`, `admin` and `service`, whose id is that word."""

    keys: LocalKeys
    gateway: str
    """The gateway's address."""
    channel: grpc.aio.Channel
    runtime: str = ""
    """The runtime's address."""
    script: Script | None = None
    """What the model follows."""
    _fault: list[Exception] = field(default_factory=list)

    def token(self, who: str = "lawyer") -> str:
        return self.keys.person_token(who, FIRM, principal=who).token

    def vfs(self, who: str = "lawyer") -> Vfs:
        """For putting things in place, and for seeing what the agent did."""
        return Vfs(self.channel, self.token(who))

    async def open_matter(self, title: str = "Lee v Harbour Estates", who: str = "lawyer") -> str:
        matter = {"title": title, "market": "uk", "jurisdiction": "england-wales"}
        return (await self.vfs(who).create(f"matters://{FIRM}", matter)).id

    async def run(
        self,
        agent: str,
        message: str,
        script: Script,
        *,
        who: str = "lawyer",
        approve: Approver | None = None,
        **options: Unpack[TurnOptions],
    ) -> Result[Any]:
        """Raises `Unfinished` if the run falls short, and whatever the script raises, so it may assert."""
        self.script = script
        async with Chambers(self.runtime, self.token(who)) as chambers:
            try:
                return await chambers.run(agent, message, approve=approve, **options)
            finally:
                if self._fault:
                    raise self._fault.pop()

    def _follow(self, message: str) -> Steps:
        try:
            yield from self.script(message) if self.script else ()
        except Exception as fault:
            self._fault.append(fault)
            raise


@asynccontextmanager
async def running_firm(**settings: Any) -> AsyncIterator[Firm]:
    """`settings` are the runtime's, such as `agents`."""
    async with AsyncExitStack() as stack:
        data = pathlib.Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chambers-")))
        # The author's own database, Langfuse and model must not be reached from a test.
        theirs = [name for name in os.environ if name.startswith(("CHAMBERS_", "LANGFUSE_", "ANTHROPIC_"))]
        # `patch.dict` would rebuild the whole environment, which crashes a gRPC thread that is reading it.
        stack.callback(os.environ.update, {name: os.environ[name] for name in theirs})
        os.environ.update(dict.fromkeys(theirs, ""))
        yield await _start(stack, data, settings)


async def _start(stack: AsyncExitStack, data: pathlib.Path, settings: dict[str, Any]) -> Firm:
    keys = LocalKeys.ensure(data)
    common: dict[str, Any] = {"data": data, "gateway_public_key": keys.public("gateway")}
    # The gateway and the runtime each need the other's address.
    with reserve(_ANY_PORT) as free:
        gateway_address = f"127.0.0.1:{free.getsockname()[1]}"
        firm = Firm(keys, gateway_address, await stack.enter_async_context(connect(gateway_address)))
        settings = {"script": firm._follow, **settings}
        at_runtime = RuntimeSettings(
            listen=_ANY_PORT,
            gateway=gateway_address,
            runtime_key=keys.private("runtime"),
            issuers=[keys.issuer],
            **common | settings,
        )
        starts = {
            Service.ADAPTERS: adapters.start(AdapterSettings(listen=_ANY_PORT, **common)),
            Service.DOC_EDIT: doc_edit.start(DocEditSettings(listen=_ANY_PORT, **common)),
            Service.RUNTIME: runtime.start(at_runtime),
        }
        addresses = {each: await stack.enter_async_context(start) for each, start in starts.items()}
    at_gateway = GatewaySettings(
        listen=gateway_address,
        gateway_key=keys.private("gateway"),
        runtime_public_key=keys.public("runtime"),
        issuers=[keys.issuer],
        adapters={addresses[each]: list(names) for each, names in NAMESPACES.items()},
        **common,
    )
    await stack.enter_async_context(gateway.start(at_gateway))
    firm.runtime = addresses[Service.RUNTIME]
    async with asyncio.timeout(_START_SECONDS):
        while (await firm.vfs().catalogue()).pending:  # noqa: ASYNC110
            await asyncio.sleep(0.01)
    return firm


def agent_test(test: Callable[..., Awaitable[None]]) -> Callable[..., None]:
    """Makes a plain test of an async one, whose first argument is a new `Firm`. The rest are pytest's.

    The firm serves the agent in whose folder the test lies.
    """
    folder = next(
        each for each in pathlib.Path(inspect.getfile(test)).parents if (each / "agent.py").exists()
    )

    async def in_firm(fixtures: dict[str, Any]) -> None:
        async with running_firm(agents=folder.parent) as firm:
            await test(firm, **fixtures)

    @wraps(test)
    def run(**fixtures: Any) -> None:
        asyncio.run(in_firm(fixtures))

    del run.__wrapped__
    run.__signature__ = inspect.Signature(list(inspect.signature(test).parameters.values())[1:])  # type: ignore[attr-defined]
    return run
