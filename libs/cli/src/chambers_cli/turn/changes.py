"""A Word file's tracked changes, shown in the terminal."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from chambers_cli.screen import CONTROL_CODES
from chambers_docedit.engine.document import Document
from chambers_word.document.proposals import find_proposals
from chambers_word.document.text import collapse_spaces
from chambers_word.tree import Node, find_suggestion

_CONTEXT = 90


def show_changes(console: Console, word_file: bytes) -> None:
    document = Document(word_file)._tree
    table = Table.grid(padding=(1, 2))
    table.add_column(style="bold", no_wrap=True)
    table.add_column()
    for node in document.suggestion_nodes(*document.suggestion_ids):
        label = document.labels.get(node)
        line = _redlined(node, coloured=console.color_system is not None and not console.no_color)
        if notes := ", ".join(
            filter(None, (each.description for each in find_proposals(document, [node]).values()))
        ):
            line.append(f" ({_printable(notes)})", "dim")
        if line.plain:
            table.add_row(Text(_printable(label.full or label.text) if label else ""), line)
    console.print(table)


def _redlined(block: Node, *, coloured: bool) -> Text:
    pieces: list[tuple[str, str]] = []
    for span in block.spans:
        kind = next((kind for kind in ("delete", "insert") if find_suggestion(span, kind)), "")
        if pieces and pieces[-1][0] == kind:
            pieces[-1] = kind, pieces[-1][1] + span.plain_text
        elif span.plain_text:
            pieces.append((kind, span.plain_text))
    line = Text()
    for turn, (kind, text) in enumerate(pieces):
        text = _printable(text)
        if kind == "delete":
            line.append(text if coloured else f"[-{text}-]", "red strike")
        elif kind == "insert":
            line.append(text if coloured else f"{{+{text}+}}", "green underline")
        else:
            line.append(_shortened(text, head=turn > 0 or len(pieces) == 1, tail=turn < len(pieces) - 1))
    return line


def _shortened(text: str, *, head: bool, tail: bool) -> str:
    """Unchanged text is kept only beside a change."""
    if len(text) <= _CONTEXT * (head + tail) + 20:
        return text
    start = text[:_CONTEXT].rpartition(" ")[0] + " " if head else ""
    end = " " + text[-_CONTEXT:].partition(" ")[2] if tail else ""
    return f"{start}…{end}"


def _printable(text: str) -> str:
    return CONTROL_CODES.sub(" ", collapse_spaces(text))
