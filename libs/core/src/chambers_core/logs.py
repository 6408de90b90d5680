"""A service's log: one JSON object to a line, on standard error."""

import json
import logging
import re
import traceback
from datetime import UTC, datetime

from chambers_core.trail import request_id


class _JsonLines(logging.Formatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "service": self._service,
            "logger": record.name,
            "request": request_id(),
            "message": _message(record),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            # An exception's text may quote a client's document.
            line |= {"error": type(error).__name__, "stack": traceback.format_tb(error.__traceback__)}
        return json.dumps({name: value for name, value in line.items() if value != ""})


def _message(record: logging.LogRecord) -> str:
    said = record.getMessage()
    # asyncio goes on to quote a callback's arguments, or a future's exception.
    return re.split(r"[\n(<]", said)[0] if record.name == "asyncio" else said


def log_as_json(service: str, level: str) -> None:
    """Other libraries stay at warnings, since below that they quote requests and rows."""
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines(service))
    logging.basicConfig(level=logging.WARNING, handlers=[handler])
    logging.captureWarnings(True)
    logging.getLogger(__package__).setLevel(level.upper())
