import shutil
from contextlib import AsyncExitStack
from itertools import count

import pytest

from chambers_vfs.kit import Call, Page, Write, serve
from chambers_vfs.paths import Path
from tests.support.gateway import running_gateway
from tests.support.memos import Addition, MemoOptions, Memos
from tests.support.runtime import AGENTS, DEFINITIONS, running_runtime


class BlockableMemos(Memos):
    """Reads and edits wait for `before_each`, which a test replaces to block them."""

    async def before_each(self) -> None:
        pass

    async def read(self, call: Call, options: MemoOptions, page_token: str) -> Page:
        await self.before_each()
        return await super().read(call, options, page_token)

    async def edit(self, call: Write, body: Addition) -> dict[str, int]:
        await self.before_each()
        return await super().edit(call, body)


@pytest.fixture
def memos():
    return BlockableMemos()


@pytest.fixture
async def gateway(trust, tmp_path, memos):
    async with (
        serve(trust.adapter_settings(tmp_path), [memos]) as address,
        running_gateway(trust, tmp_path, {address: ["memos"]}) as gateway,
    ):
        yield gateway


@pytest.fixture
async def matter(gateway, memos):
    """One of Alice's, with a memo called `advice`."""
    matter = await gateway.open_matter()
    memos.memos[Path("memos", matter, ("advice",))] = b"Settle."
    return matter


@pytest.fixture
def advice(matter):
    return f"memos://{matter}/advice"


@pytest.fixture
async def start_runtime(trust, tmp_path, gateway, api):
    """Starts a runtime with further settings, and an agent for each definition or argument list."""
    numbers = count()

    async def start(*definitions, **settings):
        agents = settings.setdefault("agents", shutil.copytree(AGENTS, tmp_path / f"agents{next(numbers)}"))
        for index, arguments in enumerate(definitions):
            (folder := agents / f"agent{index}").mkdir()
            source = f"from chambers_runtime import *\nagent = define_agent(prompt='Help.', {arguments})"
            if not isinstance(arguments, str):
                DEFINITIONS[key := len(DEFINITIONS)] = arguments
                source = f"from tests.support.runtime import DEFINITIONS\nagent = DEFINITIONS[{key}]"
            (folder / "agent.py").write_text(source)
        # A data folder goes with one database, and the gateway's is SQLite.
        data = tmp_path / "postgresql" if settings.get("database") else tmp_path
        runtime = running_runtime(trust, data, settings.pop("gateway", gateway.address), api, **settings)
        return await stack.enter_async_context(runtime)

    async with AsyncExitStack() as stack:
        yield start


@pytest.fixture
async def runtime(start_runtime, database):
    return await start_runtime(database=database)
