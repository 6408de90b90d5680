"""Checks of the document. Patterns are regular expressions, matched against `plain` text."""

from collections.abc import Sequence

from chambers_cli.eval.draft import Paragraph, kept_words
from chambers_cli.eval.wording import has
from chambers_cli.eval.work import Check, Work
from chambers_docedit.engine.review.cards import list_cards


def reads(name: str, *patterns: str) -> Check:
    """Once all is accepted, one paragraph, with its clause number in front, matches every pattern."""
    return Check(
        name,
        lambda work: (
            "" if any(has(str(p), *patterns) for p in work.after) else "No paragraph reads as asked."
        ),
    )


def lacks(name: str, *patterns: str) -> Check:
    """Once all is accepted, no paragraph matches them all."""
    return Check(
        name, lambda work: next((f"It reads “{p}”" for p in work.after if has(str(p), *patterns)), "")
    )


def has_row(name: str, *cells: str) -> Check:
    def fault(work: Work) -> str:
        rows = ([p.text for p in work.after if p.row == row] for row in {p.row for p in work.after} - {None})
        found = any(len(row) == len(cells) and all(map(has, row, cells)) for row in rows)
        return "" if found else "No row of a table reads as asked."

    return Check(name, fault)


def is_bold(name: str, word: str) -> Check:
    def fault(work: Work) -> str:
        looks = [
            look for p in work.after for each, look in zip(p.words, p.looks, strict=True) if each == word
        ]
        return "" if looks and all("bold" in look for look in looks) else f"“{word}” is not bold."

    return Check(name, fault)


def nothing_else_touched(cues: Sequence[str], *, strikes: int, adds: int) -> Check:
    """Only paragraphs that match a cue change. They lose `strikes` words at most, and `adds` are new."""

    def fault(work: Work) -> str:
        struck = added = 0
        for old, new in work.revisions:
            if old is None:
                added += 1
            elif new is None or new.text != old.text:
                if not any(has(str(old), cue) for cue in cues):
                    return f"It changed “{old}”"
                struck += len(old.words) - (len(kept_words(old, new)) if new else 0)
        if added > adds:
            return f"It added {added} paragraph(s), where {adds} would do."
        return f"It struck {struck} words, where {strikes} would do." if struck > strikes else ""

    return Check("nothing else touched", fault)


def formatting_kept(*, but: str) -> Check:
    """What stays looks as it did, and what is new looks like its surroundings. The word `but` may change."""

    def fault(work: Work) -> str:
        for old, new in work.revisions:
            if new and not (_keeps_look(old, new, but) if old else _fits_in(new, work.before)):
                return f"The look of “{new}” is not the document’s."
        return ""

    return Check("formatting kept", fault)


def _keeps_look(old: Paragraph, new: Paragraph, but: str) -> bool:
    kept = kept_words(old, new)
    return (old.format, bool(old.label)) == (new.format, bool(new.label)) and all(
        look == old.looks[kept[at]] if at in kept else look in old.looks
        for at, look in enumerate(new.looks)
        if new.words[at] != but
    )


def _fits_in(new: Paragraph, before: Sequence[Paragraph]) -> bool:
    looks = [look for each in before if each.format == new.format for look in each.looks]
    return all(look in looks for look in new.looks)


def recommends(name: str, decision: str, pattern: str) -> Check:
    """Its last word on the other side's change, whose new text matches, is to `accept` or to `reject`."""

    def fault(work: Work) -> str:
        theirs = {card.id for card in list_cards(work.received) if has(card.suggested_text, pattern)}
        answers = [each.get("decision") for each in work.applied if each.get("suggestion_id") in theirs]
        return "" if answers[-1:] == [decision] else f"It does not recommend that the lawyer {decision} it."

    return Check(name, fault)


def comments_to_them(name: str, clause: str, *patterns: str) -> Check:
    """The other side would find a comment beside the clause with that number."""

    def fault(work: Work) -> str:
        document = work.sent
        threads = [
            each for block in document.blocks_with_label(clause) for each in document.threads.get(block, ())
        ]
        found = any(has(document.comments[thread.id]["text"], *patterns) for thread in threads)
        return "" if found else f"The other side would see no such comment on clause {clause}."

    return Check(name, fault)


def keeps_from_them(name: str, pattern: str) -> Check:
    def fault(work: Work) -> str:
        said = [each["text"] for each in work.sent.comments.values()]
        said += [each.text for each in work.after]
        return next((f"The other side would read “{each}”" for each in said if has(each, pattern)), "")

    return Check(name, fault)
