import os
import signal
from collections import Counter
from zlib import crc32

import pytest
from hypothesis import settings
from xdist.scheduler import LoadFileScheduling

from chambers_core.tuning import tune_garbage_collector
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

# Many tests run the services and the engine in this process, so it needs the settings that they run with.
tune_garbage_collector()

# A developer's own settings must not reach the services under test.
for name in [name for name in os.environ if name.startswith("CHAMBERS_")]:
    del os.environ[name]
# Loading the encoder is slow, so only the tests that name it use it.
os.environ["CHAMBERS_SEARCH_MODEL"] = "none"

# A shell ignores Ctrl-C in what it runs in the background, and the commands under test would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def trust(tmp_path_factory: pytest.TempPathFactory) -> Trust:
    return Trust(LocalKeys.ensure(tmp_path_factory.mktemp("trust")))


@pytest.fixture
def api():
    with MessagesApi() as api:
        yield api


class _Scheduler(LoadFileScheduling):
    """Gives one worker all of a folder whose tests share builds, servers or a browser."""

    def _split_scope(self, nodeid):
        folders = ("tests/web/page/", "tests/web/", "tests/interop/")
        return next(filter(nodeid.startswith, folders), None) or super()._split_scope(nodeid)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_make_scheduler(config, log):
    return _Scheduler(config, log) if config.getoption("dist") == "loadfile" else None


def pytest_addoption(parser):
    parser.addoption("--sample", metavar="SEED", help="Run only a sample of the tests marked `sampled`.")
    parser.addoption("--require-all", action="store_true", help="Fail if any test is deselected.")


def pytest_collection_modifyitems(config, items):
    if (seed := config.getoption("--sample")) is None:
        return
    counts, kept, dropped = Counter(), [], []
    for item in items:
        marker, test = item.get_closest_marker("sampled"), item.nodeid.partition("[")[0]
        if marker and "either_database" in item.fixturenames:
            raise pytest.UsageError(f"{test} is marked `sampled`, which could drop one of its databases.")
        is_dropped = marker and (counts[test] + crc32(seed.encode())) % marker.args[0]
        (dropped if is_dropped else kept).append(item)
        counts[test] += 1
    items[:] = kept
    config.hook.pytest_deselected(items=dropped)


def pytest_deselected(items):
    if items and items[0].config.getoption("--require-all"):
        raise pytest.UsageError(f"{items[0].nodeid} was deselected, but every test must run.")
