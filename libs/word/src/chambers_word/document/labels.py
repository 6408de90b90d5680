"""The labels that Word would print if every pending suggestion were accepted."""

import re
from collections.abc import Iterator, Sequence

from chambers_word.document.text import has_text, text_of
from chambers_word.formatting.definitions import Definitions
from chambers_word.formatting.numbering import Label, LabelCounter
from chambers_word.ids import suggestion_number
from chambers_word.tree import Node, Stories, find_suggestion

_UNCITED = re.compile(r"^(?:clause|section|paragraph|§)|\s|\.$")


def citation(label: str) -> str:
    """One spelling for "Clause 8.1 (a)" and "8.1(a)"."""
    return _UNCITED.sub("", label.strip().lower())


def is_section_break(block: Node) -> bool:
    """An empty paragraph that is there only to end a section."""
    return "wordSection" in block.attrs and not has_text(block)


def count_labels(stories: Stories, definitions: Definitions) -> dict[Node, Label]:
    labels: dict[Node, Label] = {}
    for story in stories.values():
        _count(story, definitions, definitions.numbering.counter(), labels)
    return labels


def _count(parent: Node, definitions: Definitions, counter: LabelCounter, labels: dict[Node, Label]) -> None:
    for node, giver in _accepted(parent):
        if node.content is None:
            if node.type in ("bulletList", "orderedList"):
                labels.update(_stock_labels(node))
            _count(node, definitions, counter, labels)
        elif (place := definitions.list_position(giver.attrs)) and not is_section_break(node):
            labels[node] = counter.next(place.num_id, place.level)


def _accepted(parent: Node) -> Iterator[tuple[Node, Node]]:
    """The blocks and tables that would stay, each with the one whose format it would have.

    Paragraphs that a deleted mark joins are one clause, whose label stands before its first words.
    """
    chain: list[Node] = []
    for node in parent.flow():
        deleted = node.suggestions and find_suggestion(node, "delete")
        if node.content is None:
            if not deleted:
                yield from _left_before_a_table_or_the_end(chain)
                chain = []
                yield node, node
        elif deleted:
            chain.append(node)
        elif chain:
            chain.append(node)
            yield next(filter(has_text, chain), node), format_giver(chain)
            chain = []
        else:
            yield node, node
    yield from _left_before_a_table_or_the_end(chain)


def _left_before_a_table_or_the_end(chain: list[Node]) -> list[tuple[Node, Node]]:
    home = next(filter(has_text, chain), None) if chain else None
    return [(home, chain[-1])] if home else []


def _stock_labels(node: Node) -> dict[Node, Label]:
    """A stock editor nests its lists, where ours keeps a place in a list as attributes."""
    return {
        item.children[0]: Label("•", "", True) if node.type == "bulletList" else Label(f"{n}.", str(n), False)
        for n, item in enumerate(node.children, int(node.attrs.get("start", 1)))
        if item.children
    }


def format_giver(chain: Sequence[Node]) -> Node:
    """The paragraph whose format the joined one has: the last, since a format lives in the mark.

    But one deletion that runs on through all of the last one's text leaves the first one's format. Ours
    never rely on that, and say outright what the format is to be.
    """
    first, last = chain[0], chain[-1]
    mark = find_suggestion(first, "delete")
    if mark is None or suggestion_number(mark.id) or text_of(last):
        return last
    runs_on = any(each.id == mark.id for span in last.spans if span.plain_text for each in span.suggestions)
    return first if runs_on else last
