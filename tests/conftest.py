import os
import signal

import pytest
from hypothesis import settings

from chambers_cli.local.keys import LocalKeys
from tests.support.postgres import either_database, postgres  # noqa: F401
from tests.support.trust import Trust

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
