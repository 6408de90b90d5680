"""One service as a child process."""

import fcntl
import os
import subprocess
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from chambers_cli.local.logs import log_of, tail_of
from chambers_cli.local.services import MODULES, Service
from chambers_core.errors import Conflict, Unavailable

_LONGEST_CAUSE = 2000


class Stopped(Unavailable):
    def __init__(self, service: Service, cause: str, log: Path) -> None:
        super().__init__(f"The {service} service stopped ({cause}); its log is {log}.")
        self.log = log


@contextmanager
def sole_use(data: Path, service: Service) -> Iterator[int]:
    """Yield a descriptor that keeps others from starting the service here, while any process has it open."""
    (data / service).mkdir(mode=0o700, exist_ok=True)
    with (data / service / "lock").open("a") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise Conflict(
                f"Chambers is already serving {data}; stop it first, or choose another folder with --data."
            ) from None
        yield lock.fileno()


def is_running(data: Path, service: Service) -> bool:
    try:
        with (data / service / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except (FileNotFoundError, NotADirectoryError):
        pass
    return False


class Child:
    def __init__(self, service: Service, data: Path, environment: Mapping[str, str], lock: int) -> None:
        self.service = service
        self._log = log_of(data, service)
        with self._log.open("ab") as log:
            self._log_start = log.tell()
            self._process = subprocess.Popen(
                # -P keeps the working folder, which may hold anyone's files, off the import path.
                [sys.executable, "-P", "-m", MODULES[service]],
                env={**os.environ, **environment},
                # The service stops when this pipe closes, so it cannot outlive us even if we are killed.
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                pass_fds=[lock],
                # Ctrl-C then reaches only us, and we stop the services in order.
                start_new_session=True,
            )

    def check_running(self) -> None:
        if (code := self._process.poll()) is not None:
            cause = f"signal {-code}" if code < 0 else self._last_words() or f"exit code {code}"
            raise Stopped(self.service, cause, self._log)

    def ask_to_stop(self) -> None:
        self._process.terminate()

    def wait(self, seconds: float) -> None:
        """Wait for it to stop, and kill it once the time is up."""
        try:
            self._process.wait(seconds)
        except subprocess.TimeoutExpired:
            self._process.kill()
        self._process.communicate()

    def _last_words(self) -> str:
        return tail_of(self._log, self._log_start).strip().rpartition("\n")[2].rstrip(".")[-_LONGEST_CAUSE:]
