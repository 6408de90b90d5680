"""Prints a Word file's tracked changes, in colour where the terminal has it."""

from collections.abc import Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chambers_cli.output.terminal import printable_on_stdout
from chambers_docedit import Document, TextRun
from chambers_word.document.text import collapse_spaces

_CONTEXT_CHARS = 90


def print_changes(console: Console, word_file: bytes) -> None:
    table = Table.grid(padding=(1, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column()
    for block in Document(word_file).changed_blocks():
        line = _format_runs(block.runs, coloured=console.color_system is not None and not console.no_color)
        if block.description:
            line.append(f" ({_printable(block.description)})", "dim")
        if line.plain:
            table.add_row(Text(_printable(block.label or "")), line)
    console.print(table)


def _format_runs(runs: Sequence[TextRun], *, coloured: bool) -> Text:
    groups = groupby(runs, lambda run: "delete" if run.deleted else "insert" if run.inserted else "")
    segments = [(kind, _printable("".join(run.text for run in group))) for kind, group in groups]
    line, last = Text(), len(segments) - 1
    for index, (kind, text) in enumerate(segments):
        if kind == "delete":
            line.append(text if coloured else f"[-{text}-]", "red strike")
        elif kind == "insert":
            line.append(text if coloured else f"{{+{text}+}}", "green underline")
        else:
            line.append(_shorten(text, keep_start=index > 0 or last == 0, keep_end=index < last))
    return line


def _shorten(text: str, *, keep_start: bool, keep_end: bool) -> str:
    """Shortens unchanged text to the words that are next to a change."""
    if len(text) <= _CONTEXT_CHARS * (keep_start + keep_end) + 20:
        return text
    start = text[:_CONTEXT_CHARS].rpartition(" ")[0] + " " if keep_start else ""
    end = " " + text[-_CONTEXT_CHARS:].partition(" ")[2] if keep_end else ""
    return f"{start}…{end}"


def _printable(text: str) -> str:
    return printable_on_stdout(collapse_spaces(text))
