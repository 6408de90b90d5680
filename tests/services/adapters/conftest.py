"""One firm's adapters behind a real gateway, on each database. Each test opens its own matter."""

import pytest
import pytest_asyncio

from tests.support.postgres import DATABASES, database_setting
from tests.support.reference import running_reference


@pytest_asyncio.fixture(scope="module", loop_scope="module", params=DATABASES)
async def firm(request, trust, tmp_path_factory):
    async with running_reference(trust, tmp_path_factory.mktemp("firm"), database_setting(request)) as firm:
        yield firm


@pytest.fixture
def vfs(firm):
    return firm.gateway.vfs()


@pytest_asyncio.fixture(loop_scope="module")
async def matter(firm):
    return await firm.gateway.open_matter()
