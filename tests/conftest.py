import os
import signal
from collections import Counter

import pytest
from hypothesis import settings

from chambers_ops.keys import LocalKeys
from tests.support.messages_api import MessagesApi
from tests.support.postgres import either_database, postgres  # noqa: F401
from tests.support.trust import Trust

# So that a failure in one of these shows its values, as it would in a test.
pytest.register_assert_rewrite(
    "tests.e2e.redlining",
    "tests.interop.agreement",
    "tests.services.doc_edit.engine.checks",
    "tests.services.doc_edit.engine.clauses",
    "tests.support.laws",
)

# The same cases on every run, and no deadline for a busy machine to miss.
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must not reach the services under test.
for name in [name for name in os.environ if name.startswith("CHAMBERS_")]:
    del os.environ[name]

# A shell ignores Ctrl-C in what it runs in the background, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def trust(tmp_path_factory: pytest.TempPathFactory) -> Trust:
    return Trust(LocalKeys.ensure(tmp_path_factory.mktemp("trust")))


@pytest.fixture
def api():
    with MessagesApi() as api:
        yield api


def pytest_addoption(parser):
    parser.addoption(
        "--whole-sweeps", action="store_true", help="Run every case of the tests marked `sweep`."
    )


def pytest_collection_modifyitems(config, items):
    if config.getoption("--whole-sweeps"):
        return
    turns, kept, left = Counter(), [], []
    for item in items:
        sweep, test = item.get_closest_marker("sweep"), item.nodeid.partition("[")[0]
        (left if sweep and turns[test] % sweep.args[0] else kept).append(item)
        turns[test] += 1
    items[:] = kept
    config.hook.pytest_deselected(items=left)
