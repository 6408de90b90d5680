"""Builds the XML of revisions, and places move ranges and tracked paragraph marks where Word needs them.

In the tree, an inserted or deleted paragraph includes its own mark. But Word cannot remove the last mark of a
cell or a story, or the mark before a table. In those places the change is written as Word would record it:
each paragraph uses the mark before it, and the remaining mark gets a format change to match its new text.
"""

from dataclasses import replace
from itertools import count
from zlib import crc32

from chambers_word import tree
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.ids import suggestion_number
from chambers_word.markup import wml
from chambers_word.markup.revisions import UNNUMBERED
from chambers_word.markup.wml import Element, W
from chambers_word.reading.revision_reader import ExtraAttributes
from chambers_word.tree import Atom, AtomRole, Attrs, Node, Span, Suggestion, SuggestionKind

_MARK_ORDER = (W + "ins", W + "del", W + "moveFrom", W + "moveTo")

_Side = tuple[str, SuggestionKind]


class RevisionWriter:
    def __init__(self, extra_attributes: ExtraAttributes) -> None:
        self._extra_attributes = extra_attributes
        self._counter = count()

    def revision(self, tag: str, suggestion: Suggestion) -> Element:
        author = wml.ILLEGAL_XML_CHARS.sub("\ufffd", suggestion.author)
        element = wml.new_element(tag, id=f"{UNNUMBERED}{next(self._counter)} {suggestion.id}", author=author)
        if suggestion.date:
            element.set(W + "date", suggestion.date)
            # Only a date from Chambers is known to be in UTC. Word gives none to the start of a range.
            if not suggestion.imported and not tag.endswith("Start"):
                element.set(wml.DATE_UTC, suggestion.date)
        element.attrib.update(self._extra_attributes.get((suggestion.id, suggestion.date), {}))
        return element

    def ins_or_del(self, suggestion: Suggestion) -> Element:
        """Builds an empty `w:ins`, `w:del`, `w:moveTo` or `w:moveFrom`."""
        tags = ("moveTo", "moveFrom") if suggestion.moved else ("ins", "del")
        return self.revision(tags[suggestion.kind == "delete"], suggestion)

    def for_paragraph_mark(self, suggestions: tuple[Suggestion, ...]) -> list[Element]:
        revisions = map(self.ins_or_del, revisions_to_write(suggestions))
        return sorted(revisions, key=lambda each: _MARK_ORDER.index(each.tag))

    def tag_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """Builds the start and end of a range that tracks one tag of a content control."""
        name = "customXmlDelRange" if suggestion.kind == "delete" else "customXmlInsRange"
        start = self.revision(name + "Start", suggestion)
        return start, wml.new_element(name + "End", id=start.get(W + "id", ""))

    def move_range(self, suggestion: Suggestion) -> tuple[Element, Element]:
        """Builds the start and end of one side of a move. Word pairs the sides by name."""
        side = "moveFromRange" if suggestion.kind == "delete" else "moveToRange"
        start = self.revision(side + "Start", suggestion)
        start.set(W + "name", f"move{crc32((suggestion.id + suggestion.date).encode())}")
        return start, wml.new_element(side + "End", id=start.get(W + "id", ""))


def revisions_to_write(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
    """Returns the moves, insertion and deletion that are not already in the XML. Word allows one of each."""
    unwritten = (each for each in suggestions if each.kind != "format" and not each.embedded)
    slots = {(each.kind == "delete", not each.moved): each for each in unwritten}
    return tuple(slots[slot] for slot in sorted(slots))


def track_columns(element: Element, node: Node, revisions: RevisionWriter) -> None:
    """Adds to a table or a cell the revisions of a column that was inserted or deleted in Chambers."""
    changes = [each for each in node.suggestions if each.kind == "format" and not each.embedded]
    marks = revisions_to_write(node.suggestions) if node.type == "tableCell" else ()
    if not (changes or marks):
        return
    name = "tblGrid" if node.type == "table" else "tcPr"
    properties = wml.ensure_child(element, ("tblPr", name), name)
    # Word allows only one of the two.
    for mark in marks[-1:]:
        properties.append(revisions.revision("cellIns" if mark.kind == "insert" else "cellDel", mark))
    if changes:
        first = min(changes, key=lambda each: suggestion_number(each.id))
        former = wml.parse_element(first.revert(node.attrs).get("word", ""), "tc")
        properties.append(change := revisions.revision(name + "Change", first))
        change.append(wml.ensure_child(former, (name,), name))
        if node.type == "table":
            wml.remove_attributes(change, "author", "date")
            change.attrib.pop(wml.DATE_UTC, "")


def add_move_ranges(story: Node, revisions: RevisionWriter) -> Node:
    """Adds ranges for moves made in Chambers. Imported moves already have them."""
    if not any(each.moved and not each.imported for node in story.walk() for each in node.suggestions):
        return story
    return _add_ranges(story, revisions, {})


def _add_ranges(container: Node, revisions: RevisionWriter, starts: dict[_Side, str]) -> Node:
    """As in Word, a range starts in the first moved paragraph and ends after the last moved block or row.

    `starts` has the start of each range whose end is placed, or "" once the start is placed too.
    """
    sides = list(map(_move_sides, container.children))
    last = {side: index for index, each in enumerate(sides) for side in each}
    ends: dict[int, str] = {}
    children = []
    for index, child in enumerate(container.children):
        for side, suggestion in sides[index].items():
            if side not in starts and (child.content is not None or last[side] > index):
                starts[side], end = map(wml.to_xml, revisions.move_range(suggestion))
                ends[last[side]] = ends.get(last[side], "") + end
            if child.content is not None and starts[side]:
                marker = Span(tree.OBJECT_CHAR, {}, (), Atom(AtomRole.ANCHOR, starts[side]))
                child, starts[side] = replace(child, content=(marker, *child.spans)), ""
        is_done = all(starts.get(side) == "" for side in sides[index])
        children.append(child if is_done else _add_ranges(child, revisions, starts))
        if index in ends:
            children.append(Node("wordBlock", {"word": ends[index]}))
    return replace(container, children=children)


def _move_sides(root: Node) -> dict[_Side, Suggestion]:
    return {
        (each.id, each.kind): each
        for block in root.blocks()
        for each in (*block.suggestions, *(own for span in block.spans for own in span.suggestions))
        if each.moved and not each.imported and each.kind != "format"
    }


def shift_final_marks(container: Node, revisions: RevisionWriter) -> dict[Node, Node]:
    """Maps each paragraph of this container that must be written differently to its replacement."""
    replacements: dict[Node, Node] = {}
    if not any(each.suggestions for each in container.flow()):
        return replacements
    for kind in ("insert", "delete"):
        paragraphs: list[Node] = []
        after_table = False
        for node in (*_flow_for_shifting(container, kind), None):
            if node is not None and node.content is not None:
                paragraphs.append(node)
                continue
            one_must_stay = node is None or (after_table and not _is_wholly(node, "delete"))
            _shift(paragraphs, kind, replacements, revisions, one_must_stay=one_must_stay)
            paragraphs, after_table = [], True
    return replacements


def _flow_for_shifting(container: Node, kind: SuggestionKind) -> list[Node]:
    """Leaves out each table that is added or removed together with the paragraphs that follow it.

    The last of those then uses the mark before the table, as when a person presses Enter and adds a table.
    """
    kept: list[Node] = []
    all_marked = True
    for node in reversed(list(container.flow())):
        marked = _is_wholly(node, kind)
        if node.content is not None:
            all_marked = all_marked and marked
        elif all_marked and marked:
            continue
        else:
            # A new paragraph between tables keeps its own mark. LibreOffice ignores one before a table.
            all_marked = kind == "delete"
        kept.append(node)
    return kept[::-1]


def _is_wholly(node: Node, kind: SuggestionKind) -> bool:
    """Whether a paragraph's mark, or every row of a table, is inserted or deleted."""
    return all(tree.find_suggestion(each, kind) for each in list(node.flow()) or [node])


def _shift(
    paragraphs: list[Node],
    kind: SuggestionKind,
    replacements: dict[Node, Node],
    revisions: RevisionWriter,
    *,
    one_must_stay: bool,
) -> None:
    def current(index: int) -> Node:
        return replacements.get(paragraphs[index], paragraphs[index])

    first = len(paragraphs)
    marks: list[Suggestion] = []
    while first and (mark := tree.find_suggestion(current(first - 1), kind)):
        if mark.imported or mark.text == tree.PARAGRAPH_MARK:
            break
        marks.append(mark)
        first -= 1
    marks.reverse()
    if not marks:
        return
    # The last paragraph of each suggestion gets the format change.
    ends = {
        first + offset: mark
        for offset, mark in enumerate(marks)
        if offset + 1 == len(marks) or marks[offset + 1].id != mark.id
    }
    if any(
        each.kind == "format" and each.author != mark.author
        for index, mark in ends.items()
        if kind == "insert" or index == len(paragraphs) - 1
        for each in paragraphs[index].suggestions
    ):
        # Word allows one format change per paragraph. Keep the other author's, and leave an empty line.
        return
    survivor = current(first - 1)
    if not first or "wordSection" in survivor.attrs or tree.find_suggestion(survivor, kind):
        # There is no earlier mark to use. If they fill a cell or separate two tables, the last one stays.
        if one_must_stay and kind == "delete":
            replacements[paragraphs[-1]] = _replace_mark(current(-1), kind, None)
        return
    # The surviving paragraph is outside the range of a move.
    borrowed = replace(marks[0], source=marks[0].source.removesuffix(tree.MOVE_SUFFIX))
    for index, mark in enumerate([borrowed, *marks[1:], None], first - 1):
        replacements[paragraphs[index]] = _replace_mark(current(index), kind, mark)
    for index, mark in ends.items():
        replacements[paragraphs[index]] = _add_format_change(current(index), survivor, mark, revisions)


def _replace_mark(node: Node, kind: SuggestionKind, mark: Suggestion | None) -> Node:
    others = [each for each in node.suggestions if each.kind != kind]
    return replace(node, suggestions=tree.sort_suggestions([*others, mark] if mark else others))


def _add_format_change(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> Node:
    """Adds a format change, so that the mark has the survivor's format once the node's text is removed."""
    marks = [each for each in node.suggestions if each.kind != "format"]
    if mark.kind == "insert":
        before, after = _format_attrs(survivor, rejected=True), _format_attrs(node, rejected=False)
        attrs = tree.merge_attrs(node.attrs, {"wordMark": _mark_properties(node, survivor, mark, revisions)})
    else:
        before, after = _format_attrs(node, rejected=True), _format_attrs(survivor, rejected=False)
        attrs = tree.merge_attrs(node.attrs, {name: after.get(name) for name in FORMAT_ATTRS})
    if (_format_attrs(node, rejected=True), _format_attrs(node, rejected=False)) == (before, after):
        return replace(node, attrs=attrs)
    change = [mark.as_format_change(before, after)] if before != after else []
    return replace(node, attrs=attrs, suggestions=tree.sort_suggestions([*marks, *change]))


def _mark_properties(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> str | None:
    """Uses the survivor's. If that mark is hidden it would hide the new label, so unhiding it is tracked."""
    kept: str | None = survivor.attrs.get("wordMark")
    former = wml.parse_element(kept or "", "rPr")
    if not wml.is_on(wml.find_child(former, "vanish")) or wml.find_child(former, "rPrChange") is not None:
        return kept
    properties = wml.parse_element(node.attrs.get("wordMark", ""), "rPr")
    properties.append(change := revisions.revision("rPrChange", mark))
    change.append(former)
    return wml.to_xml(properties)


def _format_attrs(node: Node, *, rejected: bool) -> Attrs:
    attrs = node.attrs
    for suggestion in node.suggestions if rejected else ():
        attrs = suggestion.revert(attrs)
    return {name: attrs[name] for name in FORMAT_ATTRS if name in attrs}
