"""What `chambers doc` tells a person, as lines."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from chambers_docedit.engine.compare.comparison import Comparison
    from chambers_docedit.engine.document import LeftOut
    from chambers_docedit.engine.model.document import EditableDocument
    from chambers_docedit.engine.planner.request import EditRequest
    from chambers_docedit.engine.planner.results import CommandResult, Renumbering

_LONGEST = 100
_MOST_LABELS = 12
_SCREENFUL = 20


def results(outcomes: list["CommandResult"], batch: "EditRequest") -> Iterator[str]:
    return (_account(each, batch.commands[each.index], dry_run=batch.dry_run) for each in outcomes)


def renumbering(report: "Renumbering", document: "EditableDocument") -> Iterator[str]:
    from chambers_docedit.engine.views.locations import LocationDescriber

    if shifts := [_shift(each.old, each.new) for each in report.renumbered]:
        more = f", and {len(shifts) - _MOST_LABELS} more" * (len(shifts) > _MOST_LABELS)
        yield f"Renumbered: {', '.join(shifts[:_MOST_LABELS])}{more}."
    if report.references:
        yield "Cross-references to mend:"
    places = LocationDescriber(document)
    for each in report.references:
        # A dry run does not make the new place of a paragraph that moves.
        block = document.find(each.block_id)
        place = places.of(block, quoting=True) if block else "a paragraph that moves"
        where = each.label or f"{each.block_id} ({place})"
        yield f"   {where} cites “{_brief(each.text)}”, and {_shift(each.old, each.new)}"
    yield from filter(None, [report.unlisted])


def left_out(found: list["LeftOut"]) -> Iterator[str]:
    if found:
        yield "Left out of the file, as internal:"
    for kind, key, author, text in found:
        yield f"   {kind} {'' if kind == 'comment' else 'for '}{key} by {author}: {' '.join(text.split())}"


def leftovers(found: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    """Each is a kind, its text and where it is."""
    if found:
        yield "Look at these before you send it:"
    for kind, text, where in found:
        yield f"   {kind.replace('_', ' ')}{f' ({where})' * bool(where)}: {_brief(text)}"
    # The head of a long list has scrolled away by now.
    if len(found) > _SCREENFUL:
        kinds = Counter(
            "hidden text taken out" if text.startswith("hidden text:") and kind == "omitted" else kind
            for kind, text, _ in found
        )
        counts = ", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in kinds.items())
        yield f"In all, from the top of the list: {counts}."


def comparison(found: "Comparison") -> Iterator[str]:
    yield f"{len(found.changes):,} difference(s), and {len(found.untracked):,} made without tracking."
    for where, old, new, description, before, after in found.untracked:
        texts = f"[-{_brief(old)}-]" * bool(old) + f"{{+{_brief(new)}+}}" * bool(new)
        texts = f"{before}{texts}{after}".replace("\n", " ")
        yield "   " + " ".join(
            filter(None, [where and f"{where}:", texts, description and f"({description})"])
        )
    for each in found.not_shown:
        yield f"The redline cannot show {each}."


def _shift(old: str, new: str | None) -> str:
    return f"{old} is now {new}" if new else f"{old} is gone"


def _brief(text: str) -> str:
    text = text.replace("\n", " ")
    return text if len(text) <= _LONGEST else text[: _LONGEST - 1] + "…"


def _account(result: "CommandResult", command: Any, *, dry_run: bool) -> str:
    made = result.diff_suggestion_id and command["type"] != "withdraw"
    name = result.diff_suggestion_id if made else result.comment_id and f"comment {result.comment_id}"
    outcome = f"{result.status} as {name}. " if name else f"{result.status}. "
    if dry_run and result.status == "applied":
        outcome = ""
    lines = [f"{result.index}: {outcome}{result.message}".removesuffix(" Applied.")]
    if result.current_text is not None:
        lines.append(f"   {result.block_id} now reads: {result.current_text}")
    for each in result.matches or result.nearest or result.left or ():
        which = f" occurrence {each.occurrence}" if each.occurrence else ""
        why = f" ({each.reason})" if each.reason else ""
        lines.append(
            f"   {each.block_id}{which}: {each.context_before}«{each.text}»{each.context_after}{why}"
        )
    return "\n".join(lines)
