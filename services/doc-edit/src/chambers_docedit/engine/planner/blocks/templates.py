"""Finds the paragraph that a new one should look like, or makes one up if the document has none."""

import json
import re
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.sections import looks_like_title
from chambers_docedit.engine.planner.text.new_text import (
    as_model,
    is_all_hidden,
    is_range_mark,
    is_visible,
    mark_look,
)
from chambers_word.document.spans import length_of, spans_between
from chambers_word.document.text import heading_level, kind_of, text_of
from chambers_word.formatting.definitions import NO_LIST, ListPosition
from chambers_word.formatting.runs import remove_character_style
from chambers_word.tree import Attrs, Marks, Node, Span, accepted_text, merge_attrs, merge_spans

_NEARBY = 300
_LIST_STEP = 36.0
_NO_INDENTS = dict.fromkeys(("indentLeft", "indentFirstLine"))


class Exemplars:
    def __init__(self, document: EditableDocument, like: Node, *, exactly: bool) -> None:
        """New text after a heading is body text, unless it is to be `exactly` like the block."""
        self._document = document
        self._definitions = document.definitions
        self.like = like
        self.place = document.list_position(like)
        self.body = like if exactly or self.place or not heading_level(like) else self._plain()

    def of_kind(self, kind: str, level: int | None) -> Node:
        if found := self._nearby(lambda node: (kind_of(node), heading_level(node)) == (kind, level or 0)):
            return found
        attrs = self._definitions.style_attrs(self._definitions.style_for(kind, level))
        # Many documents set their typeface on each run, over styles that still have another.
        typeface = (
            usual_marks(as_model(self._definitions.styles, self.body)).get("textStyle", {}).get("fontFamily")
        )
        marks = {"textStyle": {"fontFamily": typeface}} if typeface and kind != "codeBlock" else {}
        return Node("paragraph", merge_attrs({}, attrs), [], (Span("Text", marks),))

    def clause_heading(self, level: int, depth: int) -> Node | None:
        """Among numbered clauses, a heading is one too. `depth` is how far it is under the first new one."""
        place = self.place
        if not place or place.bullet or not (heading_level(self.like) or looks_like_title(self.like)):
            return None
        return self._in_list(
            lambda node, each: each.family == place.family and heading_level(node) == level
        ) or self.sub_clause(depth)

    def sub_clause(self, depth: int) -> Node | None:
        """For the level that is `depth` below the target's, in the same list."""
        place = self.place
        if place is None or depth == 0:
            return place and self.like
        level = place.level + depth
        listed = {"listId": self.like.attrs.get("listId", place.num_id), "listLevel": level}
        if found := self._in_list(lambda _, each: (each.level, each.family) == (level, place.family)):
            same_list = self._document.list_position(found) == place._replace(level=level)
            return found if same_list else _changed(found, listed)
        base = self.unnumbered(self.like)
        if style := self._definitions.numbering.style_at(place.num_id, level):
            base = Node("paragraph", merge_attrs({}, self._definitions.style_attrs(style)), [], ())
        made = _changed(base, {**listed, **_NO_INDENTS})
        return made if self._definitions.list_position(made.attrs) else None

    def bullet(self) -> Node | None:
        return self._in_list(lambda _, each: each.bullet and not each.level)

    def in_new_list(self, list_id: str, level: int) -> Node:
        indent = self._definitions.indent(self.body.attrs)
        further = {"indentLeft": indent + _LIST_STEP * (level + 1)} if indent else {}
        listed = {"listId": list_id, "listLevel": level, **_NO_INDENTS, **further}
        return _changed(self.unnumbered(self.body), listed)

    def under_title(self) -> Node:
        """For the text of a clause whose first line is only a title."""
        following = next((node for node in self._document.after(self.like) if text_of(node)), None)
        if (
            following
            and not looks_like_title(following)
            and self._document.list_position(following) != self.place
        ):
            return following
        return self.unnumbered(self.like, under=self.like)

    def unnumbered(self, model: Node, *, under: Node | None = None) -> Node:
        """Body text like `model`, which starts where the text of `under` does."""
        if heading_level(model) or (self.place and not self.place.bullet and looks_like_title(model)):
            model = self._plain()
        model = _changed(model, {"listId": None, "listLevel": None})
        changes: Attrs = {"listId": NO_LIST} if self._definitions.list_position(model.attrs) else {}
        if under and (indent := self._definitions.indent(under.attrs)):
            changes = {**changes, "indentLeft": indent, "indentFirstLine": 0.0}
        return _changed(model, changes)

    def with_sentences(self, model: Node) -> Node:
        """A clause that is only a caption, such as "Liability Caps.", does not show how sentences are set."""
        place = self._document.list_position(model)
        if not place or not is_caption(text_of(model)):
            return model
        return self._in_list(lambda node, each: each == place and not is_caption(text_of(node))) or model

    def _plain(self) -> Node:
        found = self._nearby(
            lambda node: (
                kind_of(node) == "paragraph"
                and not self._document.list_position(node)
                and not looks_like_title(node)
            )
        )
        attrs = self._definitions.style_attrs(self._definitions.styles.next(self.like.attrs.get("styleId")))
        return found or Node("paragraph", {} if attrs["kind"] else merge_attrs({}, attrs), [], ())

    def _in_list(self, fits: Callable[[Node, ListPosition], bool]) -> Node | None:
        return self._nearby(
            lambda node: (place := self._document.list_position(node)) is not None and fits(node, place)
        )

    def _nearby(self, fits: Callable[[Node], bool]) -> Node | None:
        around = chain(
            [self.like],
            islice(self._document.after(self.like), _NEARBY),
            islice(self._document.before(self.like), _NEARBY),
        )
        fitting = (node for node in around if node.content and fits(node) and text_of(node))
        return next((node for node in fitting if not is_all_hidden(self._definitions.styles, node)), None)


def _changed(model: Node, changes: Attrs) -> Node:
    return Node("paragraph", merge_attrs(model.attrs, changes), [], model.spans)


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
    return merge_spans(
        Span(span.text, {**look, **span.marks, **(_LINK if "link" in span.marks else {})})
        for look, stretch in ((caption, (0, end)), (usual, (end, length_of(spans))))
        for _, span in spans_between(spans, *stretch)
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
    [(_, stop)] = spans_between(visible, theirs.end(1), theirs.end())
    return ours.end() if stop.marks == visible[0].marks else ours.end(1), _look(visible[0].marks)


def _look(marks: Marks) -> Marks:
    kept = {name: attrs for name, attrs in marks.items() if not is_range_mark(name) and name != "highlight"}
    # A link's blue comes from its character style.
    return remove_character_style(kept) if "link" in marks else kept
