"""Where a local service logs, and which log tells of a fault."""

import re
from pathlib import Path

from chambers_cli.local.services import Service

_REPORTED = re.compile(r"look up (\w+) in the log")
# A fault that has just been reported is near the end, however long the log has grown.
_TAIL_BYTES = 2**20


def log_of(data: Path, service: Service) -> Path:
    return data / service / "log"


def with_log(message: str, data: Path) -> str:
    """Says which log it is, if the message gives the id of a fault in one of this folder's services."""
    reported = _REPORTED.search(message)
    logs = logs_with(data, reported[1]) if reported else []
    return f"{message} That log is {logs[0]}." if logs else message


def logs_with(data: Path, fault: str = "") -> list[Path]:
    """Those that tell of the fault with this id, or else of any."""
    logs = (log_of(data, service) for service in Service)
    return [log for log in logs if log.is_file() and f'"Internal error {fault}' in tail_of(log)]


def tail_of(log: Path, since: int = 0) -> str:
    with log.open("rb") as file:
        file.seek(max(since, log.stat().st_size - _TAIL_BYTES))
        return file.read().decode(errors="replace")
