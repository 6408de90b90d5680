"""Services that leave no data behind."""

import shutil
import signal
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

from chambers_cli.local.children import Stopped
from chambers_cli.local.logs import logs_with
from chambers_cli.local.supervisor import LocalServices, local_services


@contextmanager
def throw_away_services(environment: Mapping[str, str]) -> Iterator[LocalServices]:
    with ExitStack() as stack:
        # The folder may hold a client's document, so it must go even when we are told to stop.
        stack.callback(
            signal.signal, signal.SIGTERM, signal.signal(signal.SIGTERM, signal.default_int_handler)
        )
        data = stack.enter_context(_scratch_folder())
        # A database that the shell names would outlive the folder.
        yield stack.enter_context(local_services(data, environment={**environment, "CHAMBERS_DATABASE": ""}))


@contextmanager
def _scratch_folder() -> Iterator[Path]:
    """Only a log that the person is sent to outlives it. Logs hold no client text."""
    data = Path(tempfile.mkdtemp(prefix="chambers-")).resolve()
    wanted: list[Path] = []
    try:
        yield data
    except Stopped as stopped:
        wanted.append(stopped.log)
        raise
    finally:
        for log in logs_with(data):
            print(f"A service met a fault, so its log is kept: {log}", file=sys.stderr)
            wanted.append(log)
        kept = {log: log.read_bytes() for log in wanted}
        shutil.rmtree(data)
        for log, content in kept.items():
            data.mkdir(mode=0o700, exist_ok=True)
            log.parent.mkdir()
            log.write_bytes(content)
