from functools import partial

import pytest

from tests.support.doc_edit import running_doc_edit


@pytest.fixture
def replica(trust, tmp_path, either_database):
    """Starts doc-edit. All that one test starts share their data."""
    return partial(running_doc_edit, trust, tmp_path, database=either_database)


@pytest.fixture
async def service(replica):
    async with replica() as running:
        yield running
