"""The labels that Word would print if every pending suggestion were accepted."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from chambers_word.document.number_fields import FieldCounter
from chambers_word.document.text import has_text, text_of
from chambers_word.formatting.definitions import Definitions
from chambers_word.formatting.numbering import Label
from chambers_word.ids import suggestion_number
from chambers_word.tree import Node, Stories, find_suggestion

_LABEL_WORD = re.compile(r"clause|section|paragraph|§", re.IGNORECASE)
_IGNORED_IN_LABELS = re.compile(rf"^(?:{_LABEL_WORD.pattern})|\s|\.$")
_TYPED_NUMBER = re.compile(rf"(?:(?i:{_LABEL_WORD.pattern}) ?)?[0-9]+\.[0-9.]*(?= [A-Z“\"(\[])")


def label_key(label: str) -> str:
    """The same key for "Clause 8.1 (a)" and "8.1(a)"."""
    return _IGNORED_IN_LABELS.sub("", label.strip().lower())


def find_by_label(label: str, labels: Mapping[Node, Label], blocks: Iterable[Node]) -> list[Node]:
    """Every clause that the label may mean, so that a caller who needs one never gets the wrong one.

    "2.1" may mean "2.1." or "Section 2.1", or a clause with that number typed in its text. A label that has
    a word, a full stop or capitals means the clauses that print it so, if there are any.
    """
    label, key = label.strip(), label_key(label)
    found = {block: each for block, each in labels.items() if each.full and label_key(each.full) == key}
    for block in blocks if found else ():
        typed = block not in labels and _TYPED_NUMBER.match(text_of(block))
        is_contents = block.attrs.get("styleId", "").lower().startswith("toc")
        if typed and label_key(typed[0]) == key and not is_contents:
            found[block] = Label(typed[0], typed[0].rstrip("."), False)
    if word := _label_word(label):
        same = {block: each for block, each in found.items() if _label_word(each.full) == word}
        found = {
            block: each for block, each in found.items() if not same or _label_word(each.full) in (word, "")
        }
    exact = [block for block, each in found.items() if each.text == label and label.endswith(".")]
    same_case = [block for block, each in found.items() if _letters(each.full) == _letters(label)]
    return exact or same_case or list(found)


def _label_word(label: str) -> str:
    return found[0].lower() if (found := _LABEL_WORD.match(label)) else ""


def _letters(label: str) -> list[str]:
    return [each for each in label[len(_label_word(label)) :] if each.isalpha()]


def is_section_break(block: Node) -> bool:
    """An empty paragraph that is there only to end a section."""
    return "wordSection" in block.attrs and not has_text(block)


class Numbers(NamedTuple):
    labels: dict[Node, Label]
    fields: dict[tuple[Node, int], str]
    """What each field such as LISTNUM prints, by its block and the index of its first span."""


def compute_labels(stories: Stories, definitions: Definitions, *, with_fields: bool) -> Numbers:
    """Labels and fields are counted together, because a LISTNUM field can take a number from a list."""
    numbers = Numbers({}, {})
    for story in stories.values():
        counter = definitions.numbering.counter()
        field_counter = FieldCounter(definitions, counter) if with_fields else None
        for node, format_source in _all_after_accepting(story):
            if node.type in ("bulletList", "orderedList"):
                numbers.labels.update(_nested_list_labels(node))
            elif node.content is not None:
                position = definitions.list_position(format_source.attrs)
                if position and not is_section_break(node):
                    numbers.labels[node] = counter.next(position.num_id, position.level, format_source.attrs)
                for at, text in field_counter.count(node, position) if field_counter else ():
                    numbers.fields[node, at] = text
    return numbers


def _all_after_accepting(parent: Node) -> Iterator[tuple[Node, Node]]:
    for pair in _nodes_after_accepting(parent):
        yield pair
        if pair[0].children:
            yield from _all_after_accepting(pair[0])


def _nodes_after_accepting(parent: Node) -> Iterator[tuple[Node, Node]]:
    """The blocks and tables that would stay, each with the one whose format it would have.

    Paragraphs that a deleted mark joins are one clause, whose label comes before its first words.
    """
    chain: list[Node] = []
    for node in parent.flow():
        deleted = node.suggestions and find_suggestion(node, "delete")
        if node.content is None:
            if not deleted:
                yield from _unjoined(chain)
                chain = []
                yield node, node
        elif deleted:
            chain.append(node)
        elif chain:
            chain.append(node)
            yield next(filter(has_text, chain), node), joined_format_source(chain)
            chain = []
        else:
            yield node, node
    yield from _unjoined(chain)


def _unjoined(chain: list[Node]) -> list[tuple[Node, Node]]:
    """Paragraphs with deleted marks that have nothing to join, since a table or the end comes next."""
    first_with_text = next(filter(has_text, chain), None) if chain else None
    return [(first_with_text, chain[-1])] if first_with_text else []


def _nested_list_labels(node: Node) -> dict[Node, Label]:
    """A standard editor nests its lists. Our schema keeps the list and level in attributes."""
    return {
        item.children[0]: Label("•", "", True) if node.type == "bulletList" else Label(f"{n}.", str(n), False)
        for n, item in enumerate(node.children, int(node.attrs.get("start", 1)))
        if item.children
    }


def joined_format_source(chain: Sequence[Node]) -> Node:
    """The paragraph whose format a joined paragraph takes: the last, since Word keeps a format in the mark.

    The exception is a single deletion that also covers all the last one's text, which leaves the first one's
    format. Our own suggestions never rely on that, and set the format explicitly.
    """
    first, last = chain[0], chain[-1]
    mark = find_suggestion(first, "delete")
    if mark is None or suggestion_number(mark.id) or text_of(last):
        return last
    covering = (each.id for span in last.spans if span.plain_text for each in span.suggestions)
    return first if mark.id in covering else last
