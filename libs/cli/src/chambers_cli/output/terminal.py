"""Prints text, tables, JSON and progress. Results go to standard output, and progress to standard error."""

import json
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

# These are never printed, so that a client's text cannot control the terminal.
CONTROL_CODES = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def print_lines(*lines: str) -> None:
    """Prints in UTF-8 whatever the locale, with control codes replaced."""
    printable = CONTROL_CODES.sub("\ufffd", "\n".join(lines).replace("\r\n", "\n"))
    sys.stdout.buffer.write(printable.encode(errors="replace") + b"\n")


def print_json(**value: Any) -> None:
    print(json.dumps(value))


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """Prints one line for each row. It is never wrapped or cut, so that a path can be copied."""
    cells = [[" ".join(cell.splitlines()) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    print_lines(*("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells))


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """Yields a callback that takes the bytes done and the total. The bar shows only on a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = (label, progress.BarColumn(), progress.DownloadColumn(), progress.TimeRemainingColumn())
    with progress.Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
