"""Where new text goes among a block's invisible things, and what formatting it takes."""

import re
from collections.abc import Sequence

from chambers_docedit.engine.model.enclosures import FIELD_ROLES
from chambers_docedit.engine.model.placeholders import PLACEHOLDER
from chambers_word.document.spans import length_of, within
from chambers_word.formats.run_format import character_style, marks_of, without_style
from chambers_word.markup.revisions import settled
from chambers_word.tree import Attrs, Marks, Role, Span, pending

_PIECE = re.compile(r"\s+|\S+")
_WORD_CHARACTER = re.compile(r"\w")


def resting_place(spans: Sequence[Span], at: int, *, with_following: bool) -> int:
    """New text keeps to the word that it belongs with, but outside that word's field, control and footnote
    mark.

    It never parts a deletion from the insertion that replaces it.
    """
    before = [span for _, span in within(spans, 0, at)]
    after = [span for _, span in within(spans, at, length_of(spans))]
    if not any(map(is_visible, before)):
        with_following = any(map(is_visible, after))
    toward, away, step = (after, before[::-1], -1) if with_following else (before[::-1], after, 1)
    neighbour = next(filter(is_visible, toward), None)
    passed = toward[: toward.index(neighbour)] if neighbour else toward
    at -= step * length_of(passed)
    replacement = pending(neighbour, "insert") if neighbour else None
    for span in (*passed[::-1], *away) if neighbour else ():
        deletion = pending(span, "delete")
        replaced = deletion and replacement and deletion.id == replacement.id
        if not (replaced or (_opens(span) if with_following else _closes(span))):
            break
        at += step * len(span.text)
    return at


def following(text: str, spans: Sequence[Span], at: int, attrs: Attrs) -> Span:
    """`text` in the look of what is before this point, or else after it, or else of the paragraph's mark."""
    before = [span for _, span in within(spans, 0, at) if is_visible(span)][-1:]
    after = [span for _, span in within(spans, at, length_of(spans)) if is_visible(span)][:1]
    model = next(iter(before + after + [span for span in spans if span.words]), None)
    if model is None:
        return Span(text, mark_look(attrs))
    marks = _shared_ranges(model.marks, *(side[0].marks if side else {} for side in (before, after)))
    return Span(text, marks, model.suggestions)


def mark_look(attrs: Attrs) -> Marks:
    return marks_of(settled(attrs.get("wordMark", "")))


def dressed(text: str, replaced: Sequence[Span]) -> list[Span]:
    """`text` in the formatting of what it replaces, word for word where that varies.

    Like `following`, it leaves on each piece the suggestions of the span that gave it its look.
    """
    old = "".join(span.text for span in replaced)
    filled = PLACEHOLDER.search(old) and not PLACEHOLDER.search(text)
    first, last = replaced[0].marks, replaced[-1].marks
    if all(span.marks == first for span in replaced):
        pieces, models = [text], [replaced[0]]
    else:
        units = [PLACEHOLDER.sub(lambda blank: re.sub(r"\s", "_", blank[0]), old), text]
        pieces = _PIECE.findall(units[1])
        starts = [
            (_WORD_CHARACTER.search(units[0], *each.span()) or each).start()
            for each in _PIECE.finditer(units[0])
        ]
        looks = [span for span in replaced for _ in span.text]
        models = [looks[start] for start in starts]
        if pieces[0].isspace() != old[0].isspace():
            models = models[:1] + models if pieces[0].isspace() else models[1:] or models
    models += models[-1:] * (len(pieces) - len(models))
    return [
        Span(piece, _shared_ranges(_unmarked_blank(marks) if filled else marks, first, last), suggestions)
        for piece, (_, marks, suggestions, _) in zip(pieces, models, strict=False)
    ]


def is_visible(span: Span) -> bool:
    return bool(span.words) and not pending(span, "delete")


def is_range(mark: str) -> bool:
    """A link or a comment covers certain words, where other marks are a look."""
    return mark.startswith(("link", "comment:"))


def _shared_ranges(marks: Marks, first: Marks, last: Marks) -> Marks:
    kept = {n: attrs for n, attrs in marks.items() if not is_range(n) or first.get(n) == attrs == last.get(n)}
    # A link's blue comes from its character style.
    return without_style(kept) if "link" in marks and "link" not in kept and character_style(kept) else kept


def _unmarked_blank(marks: Marks) -> Marks:
    plain = {name: attrs for name, attrs in marks.items() if name != "highlight"}
    return without_style(plain) if character_style(plain) == "PlaceholderText" else plain


def _opens(span: Span) -> bool:
    if span.atom is None:
        return False
    role, xml, _ = span.atom
    return role in (Role.OPEN, *FIELD_ROLES[:3]) or (role == Role.ANCHOR and "Start" in xml[:32])


def _closes(span: Span) -> bool:
    if span.atom is None:
        return False
    role, xml, attached = span.atom
    is_note = any("note" in each for each in attached)
    return (
        is_note
        or role in (Role.CLOSE, Role.FIELD_END, Role.COMMENT)
        or (role == Role.ANCHOR and "End" in xml[:32])
    )
