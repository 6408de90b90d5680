"""What paragraphs become when the marks between them are deleted."""

from collections.abc import Sequence

from chambers_docedit.model.text import text_of
from chambers_word.ids import suggestion_number
from chambers_word.tree import Node, pending


def format_giver(chain: Sequence[Node]) -> Node:
    """The paragraph whose format the joined one has: the last, since a format lives in the mark.

    But one deletion that runs on through all of the last one's text leaves the first one's format. Ours
    never rely on that, and say outright what the format is to be.
    """
    first, last = chain[0], chain[-1]
    mark = pending(first, "delete")
    if mark is None or suggestion_number(mark.id) or text_of(last):
        return last
    runs_on = any(each.id == mark.id for span in last.spans if span.words for each in span.suggestions)
    return first if runs_on else last
