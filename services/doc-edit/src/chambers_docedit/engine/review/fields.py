"""Keeps fields whole when a decision takes away some of their characters."""

from collections.abc import Iterator, Sequence

from chambers_docedit.engine.model.atoms import FIELD_ROLES
from chambers_word.tree import AtomRole, Span


def without_broken_fields(before: Sequence[Span], after: Sequence[Span | None]) -> Iterator[Span | None]:
    """A field goes with its first character, though Word leaves parts of its code untracked.

    When a field is replaced, the old and the new one overlap, and may share their result and their end.
    """
    roles = [old.atom and old.atom.role for old in before]

    def count(role: AtomRole, *, going: bool) -> int:
        return sum(each == role and (new is None) == going for each, new in zip(roles, after, strict=True))

    spare_ends = max(count(AtomRole.FIELD_END, going=False) - count(AtomRole.FIELD_BEGIN, going=False), 0)
    too_few_ends = (
        count(AtomRole.FIELD_BEGIN, going=True) > count(AtomRole.FIELD_END, going=True) + spare_ends
    )
    going: list[bool] = []  # For each open field, the innermost first.
    for role, old, new in zip(roles, before, after, strict=True):
        if role == AtomRole.FIELD_BEGIN:
            going.insert(0, new is None)
        shared = too_few_ends and not all(going)
        if new and going and going[0] and not shared:
            marks = {name: attrs for name, attrs in new.marks.items() if attrs.get("word") != "field"}
            stray = role in FIELD_ROLES and new is old and (role != AtomRole.FIELD_END or spare_ends)
            new = None if stray else new._replace(marks=marks)
        if role == AtomRole.FIELD_END and going:
            going.remove(new is None if (new is None) in going else going[0])
        yield new
