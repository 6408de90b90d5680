"""Services that leave nothing behind."""

import signal
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from chambers_cli.local.supervisor import LocalServices, local_services


@contextmanager
def throw_away_services(environment: Mapping[str, str]) -> Iterator[LocalServices]:
    with ExitStack() as stack:
        # The folder may hold a client's document, so it must go even when we are told to stop.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        data = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="chambers-")))
        # A database that the shell names would outlive the folder.
        yield stack.enter_context(local_services(data, environment={**environment, "CHAMBERS_DATABASE": ""}))
