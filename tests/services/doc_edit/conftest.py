import weakref
from functools import partial

import pytest

from chambers_docedit.yjs.replica import Replica
from tests.support.doc_edit import running_doc_edit


@pytest.fixture
def replica(trust, tmp_path, either_database):
    """Starts a doc-edit replica. All the replicas in one test share a database."""
    return partial(running_doc_edit, trust, tmp_path, database=either_database)


@pytest.fixture
async def service(replica):
    async with replica() as running:
        yield running


@pytest.fixture
def loaded(monkeypatch):
    """A weak reference to each Yjs replica that is loaded."""
    references, load = [], Replica.load

    def record(*args):
        references.append(weakref.ref(replica := load(*args)))
        return replica

    monkeypatch.setattr(Replica, "load", record)
    return references
