"""Finds the blocks of a heading's section or of a clause.

Word does not record this, so it is inferred from levels, numbering and indents.
"""

from collections.abc import Iterable
from itertools import filterfalse, takewhile

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.moves import is_deleted
from chambers_word.document.text import heading_level, text_of
from chambers_word.formatting.definitions import ListPosition
from chambers_word.markup.wml import find_child, is_on, parse_element
from chambers_word.tree import Node

MAX_CAPTION_WORDS = 8
_MAX_MINOR_WORD_LENGTH = 4
_MAX_TITLE_LENGTH = 80


def section_of(document: EditableDocument, head: Node) -> list[Node]:
    """`head`, followed by the blocks and tables that belong to it."""
    if head.content is None:
        return [head]
    start = printed_paragraph(document, head, backwards=False)
    section = _section_among(document, start, document.after(start[-1]))
    if document.suggestion_ids and not is_deleted(head):
        # The text under a deleted heading joins the section before it.
        last = _section_among(document, start, filterfalse(is_deleted, document.after(start[-1])))[-1]
        if last not in section:
            section += [*takewhile(lambda each: each is not last, document.after(section[-1])), last]
    return section


def _section_among(document: EditableDocument, start: list[Node], following: Iterable[Node]) -> list[Node]:
    if position := document.list_position(start[0]):
        return _clause_of(document, start, position, following)
    level = heading_level(start[0])
    return [*start, *takewhile(lambda each: level and not 0 < heading_level(each) <= level, following)]


def has_style_separator(block: Node) -> bool:
    """Whether its hidden mark makes it a run-in heading, which Word prints on the next paragraph's line."""
    if "anish" not in (xml := block.attrs.get("wordMark", "")) or not text_of(block):
        return False
    mark = parse_element(xml, "rPr")
    return is_on(find_child(mark, "specVanish")) or bool(
        is_on(find_child(mark, "vanish")) and heading_level(block)
    )


def printed_paragraph(document: EditableDocument, node: Node, *, backwards: bool) -> list[Node]:
    """`node`, and the blocks on one side of it that style separators join to it, nearest first."""
    joined = [node]
    for other in document.before(node) if backwards else document.after(node):
        first, second = (other, joined[-1]) if backwards else (joined[-1], other)
        if second.content is None or not has_style_separator(first):
            break
        joined.append(other)
    return joined


def looks_like_title(block: Node) -> bool:
    text = text_of(block)
    return 0 < len(text) <= _MAX_TITLE_LENGTH and not text.endswith((".", ";", ":", ",", " and", " or"))


def is_caption(text: str) -> bool:
    """Whether the text is like "Limitation of Liability", with or without a full stop."""
    words = text.removesuffix(".").split()
    capitals = [not word[0].islower() or len(word) <= _MAX_MINOR_WORD_LENGTH for word in words]
    ends = words[:1] + words[-1:]
    return (
        0 < len(words) <= MAX_CAPTION_WORDS and all(capitals) and not any(word[0].islower() for word in ends)
    )


def _clause_of(
    document: EditableDocument, start: list[Node], position: ListPosition, following: Iterable[Node]
) -> list[Node]:
    head, clause = start[0], list(start)
    # An unnumbered block may be the clause's text, or may follow the list. The next numbered block decides.
    undecided: list[Node] = []
    inner_families: set[int] = set()
    indent = document.definitions.indent(head.attrs)
    for node in following:
        other = document.list_position(node)
        if other is None:
            if heading_level(node) and not 0 < heading_level(head) < heading_level(node):
                break
            undecided.append(node)
            continue
        if other.family == position.family:
            nested = other.level > position.level
        else:
            extra_indent = document.definitions.indent(node.attrs) - indent
            nested = extra_indent > 0 or (extra_indent == 0 and other.bullet and not position.bullet)
            if not nested and extra_indent == 0 and not position.bullet:
                if _starts_list(document, node, other) and _is_inner_list(document, position, node):
                    inner_families.add(other.family)
                nested = other.family in inner_families
        if nested:
            clause += [*undecided, node]
            undecided = []
            continue
        if (other.family, other.level) == (position.family, position.level):
            while undecided and undecided[-1].content is not None and not text_of(undecided[-1]):
                undecided.pop()
            return clause + undecided
        break
    return clause + _trailing_blocks(document, clause, undecided)


def _starts_list(document: EditableDocument, node: Node, position: ListPosition) -> bool:
    earlier = map(document.list_position, document.before(node))
    previous = next((each for each in earlier if each and each.family == position.family), None)
    return (
        not position.level
        and not heading_level(node)
        and (previous is None or _restarts(document, position, previous))
    )


def _is_inner_list(document: EditableDocument, clause: ListPosition, first_item: Node) -> bool:
    """An unindented list belongs to a clause if the clauses continue after it, or if a sub-clause
    introduces it. Neither is true of the clauses that follow the last recital."""
    lead_in = next(filter(None, map(text_of, document.before(first_item))), "")
    if clause.level and lead_in.endswith(":"):
        return True
    for node in document.after(first_item):
        if (position := document.list_position(node)) and position.family == clause.family:
            return not _restarts(document, position, clause)
        if heading_level(node):
            break
    return False


def _restarts(document: EditableDocument, position: ListPosition, previous: ListPosition) -> bool:
    restarts = document.definitions.numbering.has_start_override(position.num_id, position.level)
    return restarts and position.num_id != previous.num_id


def _trailing_blocks(document: EditableDocument, clause: list[Node], following: list[Node]) -> list[Node]:
    """The last clause of a list includes what is indented under it or, if it is only a title, its text."""
    indent = document.definitions.indent(clause[0].attrs)
    title_only = len(clause) == 1 and looks_like_title(clause[0])
    for count, node in enumerate(following):
        indented = document.definitions.indent(node.attrs) >= indent > 0
        same_style = node.attrs.get("styleId") == following[0].attrs.get("styleId")
        if not text_of(node) or not (indented or (title_only and same_style)):
            return following[:count]
    return following
