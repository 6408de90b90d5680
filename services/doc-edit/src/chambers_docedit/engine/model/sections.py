"""How far a heading's section or a clause reaches. Word records no such thing, so it is read off the page."""

from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.document.labels import is_section_break
from chambers_word.document.text import heading_level, text_of
from chambers_word.formatting.definitions import ListPosition
from chambers_word.tree import Node

_LONGEST_TITLE = 80


def section_of(document: EditableDocument, head: Node) -> list[Node]:
    """The block or table, and the blocks and tables after it that belong to it."""
    if head.content is None:
        return [head]
    if place := document.list_position(head):
        return _clause(document, head, place)
    section = [head]
    for node in document.after(head) if heading_level(head) else ():
        if 0 < heading_level(node) <= heading_level(head):
            break
        section.append(node)
    return section


def place_of(document: EditableDocument, node: Node) -> ListPosition | None:
    return (
        None
        if node.content is None or is_section_break(node)
        else document.definitions.list_position(node.attrs)
    )


def looks_like_title(block: Node) -> bool:
    text = text_of(block)
    return 0 < len(text) <= _LONGEST_TITLE and text[-1] not in ".;:," and not text.endswith((" and", " or"))


def _clause(document: EditableDocument, head: Node, place: ListPosition) -> list[Node]:
    clause = [head]
    # What has no number may be the clause's own text or what follows the list. The next number settles it.
    undecided: list[Node] = []
    inner_families: set[int] = set()
    indent = document.definitions.indent(head.attrs)
    for node in document.after(head):
        other = document.list_position(node)
        if other is None:
            if heading_level(node) and not 0 < heading_level(head) < heading_level(node):
                break
            undecided.append(node)
            continue
        if other.family == place.family:
            under = other.level > place.level
        else:
            further = document.definitions.indent(node.attrs) - indent
            under = further > 0 or (further == 0 and other.bullet and not place.bullet)
            if not under and further == 0 and not place.bullet:
                if _opens_list(document, node, other) and _stays_within(document, place, node):
                    inner_families.add(other.family)
                under = other.family in inner_families
        if under:
            clause += [*undecided, node]
            undecided = []
            continue
        if (other.family, other.level) == (place.family, place.level):
            while undecided and undecided[-1].content is not None and not text_of(undecided[-1]):
                undecided.pop()
            return clause + undecided
        break
    return clause + _trailing(document, clause, undecided)


def _opens_list(document: EditableDocument, node: Node, place: ListPosition) -> bool:
    earlier = (document.list_position(each) for each in document.before(node))
    previous = next((each for each in earlier if each and each.family == place.family), None)
    return (
        not place.level
        and not heading_level(node)
        and (previous is None or _restarts(document, place, previous))
    )


def _stays_within(document: EditableDocument, clause: ListPosition, first_item: Node) -> bool:
    """A list that is not indented is a clause's own if the clauses go on after it, or a sub-clause leads
    in to it. The clauses that follow the last recital are neither."""
    lead_in = next(filter(None, map(text_of, document.before(first_item))), "")
    if clause.level and lead_in.endswith(":"):
        return True
    for node in document.after(first_item):
        if (place := document.list_position(node)) and place.family == clause.family:
            return not _restarts(document, place, clause)
        if heading_level(node):
            break
    return False


def _restarts(document: EditableDocument, place: ListPosition, previous: ListPosition) -> bool:
    afresh = document.definitions.numbering.has_start_override(place.num_id, place.level)
    return afresh and place.num_id != previous.num_id


def _trailing(document: EditableDocument, clause: list[Node], following: list[Node]) -> list[Node]:
    """The last clause of a list keeps what is indented under it or, if it is only a title, its text."""
    indent = document.definitions.indent(clause[0].attrs)
    bare_title = len(clause) == 1 and looks_like_title(clause[0])
    for count, node in enumerate(following):
        indented = document.definitions.indent(node.attrs) >= indent > 0
        same_style = node.attrs.get("styleId") == following[0].attrs.get("styleId")
        if not text_of(node) or not (indented or (bare_title and same_style)):
            return following[:count]
    return following
