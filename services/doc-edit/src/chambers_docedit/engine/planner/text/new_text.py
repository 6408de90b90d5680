"""Where new text goes among a block's invisible things, and what formatting it takes."""

import re
from collections.abc import Sequence

from chambers_docedit.engine.model.atoms import FIELD_ROLES
from chambers_docedit.engine.model.text import PLACEHOLDER
from chambers_word.document.spans import length_of, spans_between
from chambers_word.formatting.runs import (
    all_plainly_visible,
    character_style,
    is_hidden,
    read_marks,
    remove_character_style,
    unhide,
)
from chambers_word.formatting.styles import Styles
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tree import AtomRole, Attrs, Marks, Node, Span, find_suggestion, merge_attrs

_PIECE = re.compile(r"\s+|\S+")
_WORD_CHARACTER = re.compile(r"\w")


def insertion_point(spans: Sequence[Span], at: int, *, with_following: bool) -> int:
    """New text keeps to the word that it belongs with, but outside that word's field, control and footnote
    mark.

    It never parts a deletion from the insertion that replaces it.
    """
    before = [span for _, span in spans_between(spans, 0, at)]
    after = [span for _, span in spans_between(spans, at, length_of(spans))]
    if not any(map(is_visible, before)):
        with_following = any(map(is_visible, after))
    toward, away, step = (after, before[::-1], -1) if with_following else (before[::-1], after, 1)
    neighbour = next(filter(is_visible, toward), None)
    passed = toward[: toward.index(neighbour)] if neighbour else toward
    at -= step * length_of(passed)
    replacement = find_suggestion(neighbour, "insert") if neighbour else None
    for span in (*passed[::-1], *away) if neighbour else ():
        deletion = find_suggestion(span, "delete")
        replaced = deletion and replacement and deletion.id == replacement.id
        if not (replaced or (_opens(span) if with_following else _closes(span))):
            break
        at += step * len(span.text)
    return at


def following(text: str, spans: Sequence[Span], at: int, attrs: Attrs) -> Span:
    """`text` in the look of what is before this point, or else after it, or else of the paragraph's mark."""
    before = [span for _, span in spans_between(spans, 0, at) if is_visible(span)][-1:]
    after = [span for _, span in spans_between(spans, at, length_of(spans)) if is_visible(span)][:1]
    model = next(iter(before + after + [span for span in spans if span.plain_text]), None)
    if model is None:
        return Span(text, mark_look(attrs))
    marks = _shared_ranges(model.marks, *(side[0].marks if side else {} for side in (before, after)))
    return Span(text, marks, model.suggestions)


def mark_look(attrs: Attrs) -> Marks:
    return read_marks(accept_all_revisions(attrs.get("wordMark", "")))


def inherit_marks(text: str, replaced: Sequence[Span]) -> list[Span]:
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
    return bool(span.plain_text) and not find_suggestion(span, "delete")


def is_range_mark(mark: str) -> bool:
    """A link or a comment covers certain words, where other marks are a look."""
    return mark.startswith(("link", "comment:"))


def _shared_ranges(marks: Marks, first: Marks, last: Marks) -> Marks:
    kept = {
        n: attrs for n, attrs in marks.items() if not is_range_mark(n) or first.get(n) == attrs == last.get(n)
    }
    # A link's blue comes from its character style.
    return (
        remove_character_style(kept)
        if "link" in marks and "link" not in kept and character_style(kept)
        else kept
    )


def _unmarked_blank(marks: Marks) -> Marks:
    plain = {name: attrs for name, attrs in marks.items() if name != "highlight"}
    return remove_character_style(plain) if character_style(plain) == "PlaceholderText" else plain


def _opens(span: Span) -> bool:
    if span.atom is None:
        return False
    role, xml, _ = span.atom
    return role in (AtomRole.OPEN, *FIELD_ROLES[:3]) or (role == AtomRole.ANCHOR and "Start" in xml[:32])


def _closes(span: Span) -> bool:
    if span.atom is None:
        return False
    role, xml, attached = span.atom
    is_note = any("note" in each for each in attached)
    return (
        is_note
        or role in (AtomRole.CLOSE, AtomRole.FIELD_END, AtomRole.COMMENT)
        or (role == AtomRole.ANCHOR and "End" in xml[:32])
    )


def as_models(styles: Styles, attrs: Attrs, spans: Sequence[Span]) -> Sequence[Span]:
    """Position for position, with hidden text in the look of the nearest text that shows."""
    style_id = attrs.get("styleId")
    if all_plainly_visible(spans, styles, style_id):
        return spans
    hidden = [bool(span.plain_text) and is_hidden(span.marks, styles, style_id) for span in spans]
    showing = (span for span, hides in zip(spans, hidden, strict=True) if is_visible(span) and not hides)
    look = next((span.marks for span in showing), mark_look(with_shown_mark(styles, attrs)))
    models = []
    for span, hides in zip(spans, hidden, strict=True):
        if hides:
            marks = {name: each for name, each in look.items() if not is_range_mark(name)}
            marks |= {name: each for name, each in span.marks.items() if is_range_mark(name)}
            span = Span(span.text, marks, tuple(s for s in span.suggestions if s.kind != "format"), span.atom)
        elif is_visible(span):
            look = span.marks
        models.append(span)
    return models


def as_model(styles: Styles, block: Node) -> Node:
    """For a new paragraph, which takes no part in a pending change to the look of this one's text."""
    spans = (
        span._replace(marks=change.revert(span.marks))
        if (change := find_suggestion(span, "format"))
        else span
        for span in block.spans
    )
    attrs = with_shown_mark(styles, block.attrs)
    return Node(block.type, attrs, [], tuple(as_models(styles, attrs, list(spans))))


def with_shown_mark(styles: Styles, attrs: Attrs) -> Attrs:
    look = mark_look(attrs)
    shown = unhide(look, styles, attrs.get("styleId"))
    return attrs if shown is look else merge_attrs(attrs, {"wordMark": shown.get("word", {}).get("xml")})


def is_all_hidden(styles: Styles, block: Node) -> bool:
    looks = [span.marks for span in block.spans if span.plain_text.strip()] or [mark_look(block.attrs)]
    return all(is_hidden(look, styles, block.attrs.get("styleId")) for look in looks)
