"""Fills placeholders as tracked changes. Each is a suggestion of its own, so that `refine` can change it."""

from collections.abc import Mapping
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import Placeholder, find_placeholders, placeholder_key
from chambers_docedit.engine.planner.context import BatchContext, CommandContext
from chambers_docedit.engine.planner.request import Author, EditRequest
from chambers_docedit.engine.planner.results import CommandError
from chambers_docedit.engine.planner.targets import TargetResolver
from chambers_docedit.engine.planner.text.diff import TextHunk
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.ids import BlockIds, suggestion_id

_MOST_NAMED = 10


class Filling(NamedTuple):
    change: DocumentChange
    filled: dict[str, list[str]]
    """By key, the ids of its suggestions."""
    explanations: list[str]
    left: list[Placeholder]


def fill(document: EditableDocument, fields: Mapping[str, str], author: Author, date: str) -> Filling:
    found = [each for block in document.blocks() for each in find_placeholders(block)]
    keys = _known_keys(fields, found)
    targets = TargetResolver(document, EditRequest.model_construct(commands=[]))
    batch = BatchContext(document, targets, author, date, "r1", False, BlockIds(document))
    filled: dict[str, list[str]] = {}
    left: list[Placeholder] = []
    last: Placeholder | None = None
    for each in found:
        if last and last.block is each.block and each.start < last.end:
            continue
        key = keys.get(placeholder_key(each.name))
        new_id = suggestion_id(len(batch.planned) + 1)
        draft = CommandContext(batch, len(batch.planned), new_id, f"Fills in {each.name}.")
        if key is not None and _replaced(draft, each, fields[key]):
            batch.add(draft)
            filled.setdefault(key, []).append(new_id)
            last = each
        else:
            left.append(each)
    change = DocumentChange(document, [step for draft in batch.planned for step in draft.steps])
    explanations = [draft.explanation for draft in batch.planned]
    batch.close()
    return Filling(change, filled, explanations, left)


def _known_keys(fields: Mapping[str, str], found: list[Placeholder]) -> dict[str, str]:
    keys = {placeholder_key(key): key for key in fields}
    if len(keys) < len(fields):
        raise Invalid("Two keys of `fields` name one placeholder; send each once.")
    names = {placeholder_key(each.name) for each in found}
    if unknown := [key[:80] for folded, key in keys.items() if folded not in names]:
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        raise Invalid(
            f"The source has no placeholder for {', '.join(map(repr, unknown[:_MOST_NAMED]))}{more}, "
            "so nothing was created; read it, and give each key as the exact text between the brackets."
        )
    return keys


def _replaced(draft: CommandContext, placeholder: Placeholder, text: str) -> bool:
    """False where it cannot be changed, as in locked content."""
    block, start, end, _ = placeholder
    try:
        Redliner(draft, block).replace([TextHunk(start, end, text)], target_start=start)
    except CommandError:
        return False
    return True
