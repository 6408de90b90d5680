import pytest

from chambers_vfs.kit import serve
from chambers_vfs.paths import Path
from tests.support.gateway import running_gateway
from tests.support.memos import Chats, Letters, Memos


@pytest.fixture
def memos():
    return Memos()


@pytest.fixture
def letters():
    return Letters()


@pytest.fixture
def chats():
    return Chats()


@pytest.fixture
async def gateway(trust, tmp_path, memos, letters, chats, database):
    async with (
        serve(trust.adapter_settings(tmp_path), [memos, letters, chats]) as address,
        running_gateway(
            trust, tmp_path, {address: ["memos", "letters", "chats"]}, database=database
        ) as gateway,
    ):
        yield gateway


@pytest.fixture
async def matter(gateway, memos):
    """One of Alice's, with a memo called `advice`."""
    return await _matter_with_advice(gateway, memos)


@pytest.fixture
async def other_matter(gateway, memos):
    """Another like it."""
    return await _matter_with_advice(gateway, memos)


async def _matter_with_advice(gateway, memos):
    matter = await gateway.open_matter()
    memos.memos[Path("memos", matter, ("advice",))] = b"Settle."
    return matter
