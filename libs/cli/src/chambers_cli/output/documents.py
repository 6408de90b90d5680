"""Formats the results of document commands as lines of text."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from chambers_core.errors import NotFound

if TYPE_CHECKING:
    from chambers_docedit import CommandResult, Comparison, Document, EditResult, LeftOut

_MAX_QUOTE_CHARS = 100
_MAX_LABELS = 12
_SCREEN_LINES = 20


def format_edit(edit: "EditResult", commands: Sequence[Any], document: "Document") -> Iterator[str]:
    for result in edit.results:
        yield from _format_command(result, commands[result.index], dry_run=edit.dry_run)
    if labels := [_format_label_change(each.old, each.new) for each in edit.renumbered]:
        more = f", and {len(labels) - _MAX_LABELS} more" if len(labels) > _MAX_LABELS else ""
        yield f"Renumbered: {', '.join(labels[:_MAX_LABELS])}{more}."
    if edit.references:
        yield "Cross-references to fix:"
    for each in edit.references:
        where = each.label or f"{each.block_id} ({_locate(document, each.block_id)})"
        yield f"   {where} cites “{_truncate(each.text)}”, and {_format_label_change(each.old, each.new)}"
    if edit.unlisted:
        yield edit.unlisted


def format_left_out(left_out: Sequence["LeftOut"]) -> Iterator[str]:
    reasons: dict[str, list[str]] = defaultdict(list)
    for kind, key, author, text in left_out:
        reason = "because the text that it was on is gone" if kind == "detached_comment" else "as internal"
        name = "comment" if kind.endswith("comment") else f"{kind} for"
        reasons[reason].append(f"   {name} {key} by {author}: {' '.join(text.split())}")
    for reason, lines in reasons.items():
        yield f"Left out of the file, {reason}:"
        yield from lines


def format_leftovers(leftovers: Sequence[tuple[str, str, str]]) -> Iterator[str]:
    """Formats what to check in a clean copy. Each item is its kind, its text and its location."""
    if leftovers:
        yield "Look at these before you send it:"
    for kind, text, where in leftovers:
        yield f"   {kind.replace('_', ' ')}{f' ({where})' if where else ''}: {_truncate(text)}"
    # The top of a long list has scrolled off the screen, so a summary follows.
    if len(leftovers) > _SCREEN_LINES:
        kinds = Counter(
            "hidden text taken out" if text.startswith("hidden text:") and kind == "omitted" else kind
            for kind, text, _ in leftovers
        )
        counts = ", ".join(f"{kind.replace('_', ' ')}: {count}" for kind, count in kinds.items())
        yield f"In all, from the top of the list: {counts}."


def format_comparison(comparison: "Comparison") -> Iterator[str]:
    total, untracked = len(comparison.changes), len(comparison.untracked)
    if not (not_shown := len(comparison.not_shown)):
        yield f"{total:,} difference(s), and {untracked:,} made without tracking."
    elif total or untracked:
        yield (
            f"{total + not_shown:,} difference(s): {not_shown:,} that the redline cannot show, and {total:,} "
            f"in it, with {untracked:,} made without tracking."
        )
    else:
        yield f"{not_shown:,} difference(s), which the redline cannot show:"
    for where, old, new, description, before, after in comparison.untracked:
        deleted, inserted = old and f"[-{_truncate(old)}-]", new and f"{{+{_truncate(new)}+}}"
        text = f"{before}{deleted}{inserted}{after}".replace("\n", " ")
        yield "   " + " ".join(filter(None, [f"{where}:", text, description and f"({description})"]))
    if not_shown and (total or untracked):
        yield "The redline cannot show:"
    yield from (f"   {each}" for each in comparison.not_shown)


def _format_command(result: "CommandResult", command: Any, *, dry_run: bool) -> Iterator[str]:
    if dry_run and result.status == "applied":
        status = ""
    elif result.diff_suggestion_id and command["type"] != "withdraw":
        status = f"{result.status} as {result.diff_suggestion_id}. "
    elif result.comment_id:
        status = f"{result.status} as comment {result.comment_id}. "
    else:
        status = f"{result.status}. "
    yield f"{result.index}: {status}{result.message}".removesuffix(" Applied.")
    if result.current_text is not None:
        yield f"   {result.block_id} now reads: {result.current_text}"
    for each in result.matches or result.nearest or result.left or ():
        occurrence = f" occurrence {each.occurrence}" if each.occurrence else ""
        reason = f" ({each.reason})" if each.reason else ""
        excerpt = f"{each.context_before}«{each.text}»{each.context_after}"
        yield f"   {each.block_id}{occurrence}: {excerpt}{reason}"


def _locate(document: "Document", block_id: str) -> str:
    with suppress(NotFound):
        return document.locate(block_id)
    # After a dry run, a moved paragraph does not exist at its new position.
    return "a paragraph that moves"


def _format_label_change(old: str, new: str | None) -> str:
    return f"{old} is now {new}" if new else f"{old} is gone"


def _truncate(text: str) -> str:
    text = text.replace("\n", " ")
    return text if len(text) <= _MAX_QUOTE_CHARS else text[: _MAX_QUOTE_CHARS - 1] + "…"
