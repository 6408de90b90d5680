import pytest

from tests.support.doc_edit import running_doc_edit


@pytest.fixture
async def service(trust, tmp_path):
    """On SQLite alone."""
    async with running_doc_edit(trust, tmp_path) as running:
        yield running
