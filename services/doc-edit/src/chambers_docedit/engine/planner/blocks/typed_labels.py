"""Detects a label that an author typed although Word prints its own, as in "(c) (c) The Supplier"."""

import re
from functools import cached_property

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import slice_spans
from chambers_docedit.engine.planner.blocks.templates import starts_with_caption
from chambers_word.document.text import normalise_spaces, text_of
from chambers_word.formatting.definitions import ListPosition
from chambers_word.formatting.numbering import LabelCounter
from chambers_word.tree import Attrs, Node, Span, accepted_text

_LETTERS = "(?:[A-Za-z]|[ivxl]+|[IVXL]+)"
_MAY_BE_LABEL = re.compile(r"\W?\w{1,6}[.)]|\w+ [0-9IVXL]+\b")


class TypedLabelRemover:
    """Removes typed labels from the new paragraphs before or after `target`. Pass them in order."""

    def __init__(self, document: EditableDocument, target: Node, *, before: bool) -> None:
        self._document = document
        self._target = target
        self._before = before
        self._uncounted: list[ListPosition] = []
        self.removed: list[str] = []
        self.kept: list[str] = []
        """Text that looks like a label but may be a figure, as in "1.5 Million Shares"."""

    def remove_label(self, spans: tuple[Span, ...], attrs: Attrs) -> tuple[Span, ...]:
        definitions, text = self._document.definitions, accepted_text(spans)
        if (position := definitions.list_position(attrs)) is None:
            return spans
        self._uncounted.append(position)
        typed = _match_label(definitions.numbering.counter().next(position.num_id, position.level).text, text)
        if typed is None:
            return spans
        certain = typed[1].endswith(")") or "\t" in typed[0] or starts_with_caption(text[typed.end() :])
        if not certain and typed[1].rstrip(".") != self._printed_label().rstrip("."):
            self.kept.append(typed[1])
            return spans
        self.removed.append(typed[1])
        return slice_spans(spans, typed.end())

    def _printed_label(self) -> str:
        """The label of the latest paragraph. Counting reads the whole document, so it is done lazily."""
        labels = [self._counter.next(position.num_id, position.level) for position in self._uncounted]
        self._uncounted.clear()
        return labels[-1].text

    @cached_property
    def _counter(self) -> LabelCounter:
        document, counter = self._document, self._document.definitions.numbering.counter()
        last = next(self._target.blocks(), None)
        for block in document.story_of(self._target).blocks():
            counted = block in document.labels and not (block is last and self._before)
            if counted and (position := document.list_position(block)):
                counter.next(position.num_id, position.level)
            if block is last:
                break
        return counter


def repeated_label(document: EditableDocument, block: Node, text: str) -> str | None:
    """The block's own label, if the new text starts with it and the old text does not."""
    text = normalise_spaces(text)
    if not _MAY_BE_LABEL.match(text) or not document.list_position(block):
        return None
    label = document.labels.get(block)
    if label is None or label.bullet:
        return None
    forms = (f"{each} " for each in (label.text, label.full, f"{label.full}.") if not each.isalnum())
    found = (each for each in forms if text.startswith(each) and not text_of(block).startswith(each))
    return next(map(str.strip, found), None)


def _match_label(printed: str, text: str) -> re.Match[str] | None:
    """Matches a label shaped like `printed`. "1.5 times", "2.5 % is" and "30 days" are not labels."""
    if not printed or printed.isalnum():
        return None
    pattern = "".join(
        "[0-9]+" if part.isdigit() else _LETTERS if re.fullmatch(_LETTERS, part) else re.escape(part)
        for part in re.findall(r"\w+|\W", printed)
    )
    followed_by = "." if printed.endswith(")") else r"[^\sa-z0-9%‰€£$×*/+=]"
    return re.match(rf"({pattern}\.?)\s+(?={followed_by})", text)
