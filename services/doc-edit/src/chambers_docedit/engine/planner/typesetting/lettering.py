"""Gives the words of a new paragraph the typeface and emphasis of an existing one."""

import json
import re
from collections import Counter

from chambers_docedit.engine.planner.text.new_text import is_range, is_visible, mark_look
from chambers_word.document.spans import length_of, within
from chambers_word.formats.run_format import without_style
from chambers_word.tree import Marks, Node, Span, accepted_text, joined

_EMPHASIS = frozenset({"bold", "italic", "underline"})
_LINK: Marks = {"underline": {}}
_FIRST_PHRASE = re.compile(r"([^.:]{4,80})[.:](?=\s|$)")
_LONGEST_MINOR_WORD = 4


def is_caption(text: str) -> bool:
    """Such as "Limitation of Liability", with or without a full stop."""
    words = text.removesuffix(".").split()
    capitals = [not word[0].islower() or len(word) <= _LONGEST_MINOR_WORD for word in words]
    ends = words[:1] + words[-1:]
    return 0 < len(words) <= 8 and all(capitals) and not any(word[0].islower() for word in ends)


def usual_marks(model: Node) -> Marks:
    """The look that most of its text has."""
    visible = list(filter(is_visible, model.spans))
    weights: Counter[str] = Counter()
    for span in visible:
        weights[json.dumps(span.marks, sort_keys=True)] += len(span.text)
    usual = max(visible, key=lambda span: weights[json.dumps(span.marks, sort_keys=True)], default=None)
    return _look(usual.marks if usual else mark_look(model.attrs))


def lettered(spans: tuple[Span, ...], model: Node) -> tuple[Span, ...]:
    """Where the Markdown picks out words with one kind of emphasis, it alone decides which have it."""
    picked = _EMPHASIS.intersection(name for span in spans for name in span.marks)
    usual = {name: attrs for name, attrs in usual_marks(model).items() if name not in picked}
    end, caption = _run_in_caption(spans, model)
    return joined(
        Span(span.text, {**look, **span.marks, **(_LINK if "link" in span.marks else {})})
        for look, stretch in ((caption, (0, end)), (usual, (end, length_of(spans))))
        for _, span in within(spans, *stretch)
    )


def opens_with_caption(text: str) -> bool:
    """As in "Fees. The Customer shall pay"."""
    phrase = _FIRST_PHRASE.match(text)
    return bool(phrase and is_caption(phrase[1]) and text[phrase.end() :].strip())


def _run_in_caption(spans: tuple[Span, ...], model: Node) -> tuple[int, Marks]:
    """If both open with a caption, as in "Fees. The Customer", where the new one ends and how it looks."""
    theirs, ours = (_FIRST_PHRASE.match(accepted_text(each)) for each in (model.spans, spans))
    if not (theirs and ours and is_caption(theirs[1]) and is_caption(ours[1])) or spans[0].marks:
        return 0, {}
    visible = [span for span in model.spans if is_visible(span)]
    [(_, stop)] = within(visible, theirs.end(1), theirs.end())
    return ours.end() if stop.marks == visible[0].marks else ours.end(1), _look(visible[0].marks)


def _look(marks: Marks) -> Marks:
    kept = {name: attrs for name, attrs in marks.items() if not is_range(name) and name != "highlight"}
    # A link's blue comes from its character style.
    return without_style(kept) if "link" in marks else kept
