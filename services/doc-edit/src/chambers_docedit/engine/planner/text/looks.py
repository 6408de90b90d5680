"""Text as a model for new text, which must show on the page even where its neighbours are hidden."""

from collections.abc import Sequence

from chambers_docedit.engine.planner.text.new_text import is_range, is_visible, mark_look
from chambers_word.formats.run_format import is_hidden, plain_to_see, revealed
from chambers_word.formats.styles import Styles
from chambers_word.tree import Attrs, Node, Span, pending, updated


def as_models(styles: Styles, attrs: Attrs, spans: Sequence[Span]) -> Sequence[Span]:
    """Position for position, with hidden text in the look of the nearest text that shows."""
    style_id = attrs.get("styleId")
    if plain_to_see(spans, styles, style_id):
        return spans
    hidden = [bool(span.words) and is_hidden(span.marks, styles, style_id) for span in spans]
    showing = (span for span, hides in zip(spans, hidden, strict=True) if is_visible(span) and not hides)
    look = next((span.marks for span in showing), mark_look(with_shown_mark(styles, attrs)))
    models = []
    for span, hides in zip(spans, hidden, strict=True):
        if hides:
            marks = {name: each for name, each in look.items() if not is_range(name)}
            marks |= {name: each for name, each in span.marks.items() if is_range(name)}
            span = Span(span.text, marks, tuple(s for s in span.suggestions if s.kind != "format"), span.atom)
        elif is_visible(span):
            look = span.marks
        models.append(span)
    return models


def as_model(styles: Styles, block: Node) -> Node:
    """For a new paragraph, which takes no part in a pending change to the look of this one's text."""
    spans = (
        span._replace(marks=change.reverted(span.marks)) if (change := pending(span, "format")) else span
        for span in block.spans
    )
    attrs = with_shown_mark(styles, block.attrs)
    return Node(block.type, attrs, [], tuple(as_models(styles, attrs, list(spans))))


def with_shown_mark(styles: Styles, attrs: Attrs) -> Attrs:
    look = mark_look(attrs)
    shown = revealed(look, styles, attrs.get("styleId"))
    return attrs if shown is look else updated(attrs, {"wordMark": shown.get("word", {}).get("xml")})


def is_all_hidden(styles: Styles, block: Node) -> bool:
    looks = [span.marks for span in block.spans if span.words.strip()] or [mark_look(block.attrs)]
    return all(is_hidden(look, styles, block.attrs.get("styleId")) for look in looks)
