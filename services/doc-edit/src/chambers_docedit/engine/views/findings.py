"""The `check` view: a line for each fault, and then short lists of the drafting notes and placeholders."""

from collections import defaultdict

from chambers_docedit.engine.check.findings import FindingKind
from chambers_docedit.engine.check.proofreader import check_document
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.tree import Node

_MAX_LISTED = 10
_MAX_TEXT_LENGTH = 50


def finding_lines(document: EditableDocument, blocks: list[Node], *, in_full: bool) -> list[str]:
    """A template has hundreds of notes and placeholders, so only `in_full` lists them all."""
    wanted = set(map(document.id_of, blocks))
    lines = []
    unfinished: dict[FindingKind, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    for kind, block_id, label, text, message in check_document(document):
        if block_id not in wanted:
            continue
        if kind in ("drafting_note", "placeholder"):
            unfinished[kind][text].append(block_id)
        else:
            lines.append(f"{block_id} | {label or ''} | {kind} | {text} | {message}\n")
    for kind, places in unfinished.items():
        lines.append(f"\n{kind}: {sum(map(len, places.values()))} (ids | text)\n")
        listed = list(places.items())[: None if in_full else _MAX_LISTED]
        for text, ids in listed:
            shown = text[:_MAX_TEXT_LENGTH] + "…" * (len(text) > _MAX_TEXT_LENGTH)
            lines.append(f"{' '.join(dict.fromkeys(ids))} | {shown}\n")
        if rest := sum(map(len, list(places.values())[len(listed) :])):
            lines.append(f'[{rest} more. A narrowed read lists all of its own, as with `contains: "["`.]\n')
    return lines or ["No findings.\n"]
