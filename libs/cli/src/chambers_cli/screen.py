"""What commands print. Results go to standard output, and progress to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# A client's text must not be able to drive the terminal.
CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def say(text: str) -> None:
    printable = CONTROL_CODES.sub("\ufffd", text.replace("\r\n", "\n"))
    sys.stdout.buffer.write(printable.encode(errors="replace") + b"\n")


def print_json(**value: Any) -> None:
    print(json.dumps(value))


def say_columns(rows: Sequence[Sequence[str]]) -> None:
    """A line for each row, never wrapped or cut, so that a path can be copied."""
    cells = [[" ".join(cell.splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    say("\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


@contextmanager
def transfer(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function to tell of the bytes done and the bytes in all. Only a terminal is shown a bar."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (label, progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
