"""All that differs between two versions of a paragraph: its words, and how those that stay show."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from chambers_docedit.engine.compare.appearance import HIDDEN, Appearance, Appearances, described
from chambers_docedit.engine.compare.wording import Hunk, Positions, has_words, hunks, line_of
from chambers_word.tree import Attrs, Node, Span


class Version(NamedTuple):
    spans: Sequence[Span]
    line: str
    appearances: list[Appearance]
    """One for each character of the line."""


class Alteration(NamedTuple):
    old: range
    new: range
    description: str
    settings: Attrs | None = None
    """For a change of format, those that differ. Anything else replaces the text."""


def version_of(block: Node, appearances: Appearances) -> Version:
    each_character: list[Appearance] = []
    for span, appearance in appearances.of_spans(block):
        each_character += [appearance] * len(line_of([span]))
    return Version(block.spans, line_of(block.spans), each_character)


def alterations(old: Version, new: Version) -> list[Alteration]:
    """In order, at their positions in the two blocks."""
    if (old.line, old.appearances) == (new.line, new.appearances):
        return []
    found: list[Alteration] = []
    old_at = new_at = 0
    for going, coming in [*hunks(old.line, new.line), Hunk(range(len(old.line), 0), range(0))]:
        found += _in_kept_words(old, new, range(old_at, going.start), new_at - old_at)
        if going or coming:
            found.append(Alteration(going, coming, concealment_in(new, coming)))
        old_at, new_at = going.stop, coming.stop
    old_places, new_places = Positions(old.spans), Positions(new.spans)
    return [each._replace(old=old_places.of(each.old), new=new_places.of(each.new)) for each in found]


def concealment_in(version: Version, stretch: range) -> str:
    """Of new text, which a reader of the redline would miss too."""
    found = (version.appearances[at].concealment for at in stretch if version.line[at].isalnum())
    return next((f"the new text is {each}" for each in found if each), "")


def _in_kept_words(old: Version, new: Version, kept: range, shift: int) -> Iterator[Alteration]:
    changes = groupby(kept, lambda at: _how_changed(old.appearances[at], new.appearances[at + shift]))
    for (description, settings), places in changes:
        alike = list(places)
        start, end = alike[0], alike[-1] + 1
        # The typeface or the colour of a space or a picture makes no difference to what a reader sees.
        if description and (has_words(old.line[start:end]) or HIDDEN in description):
            yield Alteration(range(start, end), range(start + shift, end + shift), description, settings)


def _how_changed(old: Appearance, new: Appearance) -> tuple[str, Attrs | None]:
    """As a change of format, text that goes out of sight would be out of sight in the redline too, so it is
    struck out and typed again. So is a link, whose address Word cannot track."""
    if old == new:
        return "", None
    if old.concealment != new.concealment:
        return f"now {new.concealment}" if new.concealment else f"no longer {old.concealment}", None
    if old.address != new.address:
        return f"now a link to {new.address}" if new.address else "no longer a link", None
    settings = {name: now for name, now in new.settings.items() if now != old.settings[name]}
    return described(settings), settings
