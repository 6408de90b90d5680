"""Fills placeholders as tracked changes. Each is a suggestion of its own, so that `refine` can change it."""

from collections.abc import Mapping
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_docedit.engine.model.change import Change
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.placeholders import Placeholder, key_for, placeholders_in
from chambers_docedit.engine.planner.author import Author
from chambers_docedit.engine.planner.draft import Batch, CommandDraft
from chambers_docedit.engine.planner.finding.targeting import Targets
from chambers_docedit.engine.planner.request import EditRequest
from chambers_docedit.engine.planner.results import Refusal
from chambers_docedit.engine.planner.text.differences import Hunk
from chambers_docedit.engine.planner.text.redlining import Redliner
from chambers_word.ids import BlockIds, suggestion_id

_MOST_NAMED = 10


class Filling(NamedTuple):
    change: Change
    filled: dict[str, list[str]]
    """By key, the ids of its suggestions."""
    explanations: list[str]
    left: list[Placeholder]


def fill(document: EditableDocument, fields: Mapping[str, str], author: Author, date: str) -> Filling:
    found = [each for block in document.blocks() for each in placeholders_in(block)]
    keys = _known_keys(fields, found)
    targets = Targets(document, EditRequest.model_construct(commands=[]))
    batch = Batch(document, targets, author, date, "r1", False, BlockIds(document))
    filled: dict[str, list[str]] = {}
    left: list[Placeholder] = []
    last: Placeholder | None = None
    for each in found:
        if last and last.block is each.block and each.start < last.end:
            continue
        key = keys.get(key_for(each.name))
        new_id = suggestion_id(len(batch.admitted) + 1)
        draft = CommandDraft(batch, len(batch.admitted), new_id, f"Fills in {each.name}.")
        if key is not None and _replaced(draft, each, fields[key]):
            batch.admit(draft)
            filled.setdefault(key, []).append(new_id)
            last = each
        else:
            left.append(each)
    change = Change(document, [step for draft in batch.admitted for step in draft.steps])
    explanations = [draft.explanation for draft in batch.admitted]
    batch.close()
    return Filling(change, filled, explanations, left)


def _known_keys(fields: Mapping[str, str], found: list[Placeholder]) -> dict[str, str]:
    keys = {key_for(key): key for key in fields}
    if len(keys) < len(fields):
        raise Invalid("Two keys of `fields` name one placeholder; send each once.")
    names = {key_for(each.name) for each in found}
    if unknown := [key[:80] for folded, key in keys.items() if folded not in names]:
        more = f" and {len(unknown) - _MOST_NAMED} more" if len(unknown) > _MOST_NAMED else ""
        raise Invalid(
            f"The source has no placeholder for {', '.join(map(repr, unknown[:_MOST_NAMED]))}{more}, "
            "so nothing was created; read it, and give each key as the exact text between the brackets."
        )
    return keys


def _replaced(draft: CommandDraft, placeholder: Placeholder, text: str) -> bool:
    """False where it cannot be changed, as in locked content."""
    block, start, end, _ = placeholder
    try:
        Redliner(draft, block).replace([Hunk(start, end, text)], target_start=start)
    except Refusal:
        return False
    return True
