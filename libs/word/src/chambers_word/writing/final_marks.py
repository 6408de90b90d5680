"""Moves tracked paragraph marks to where Word can act on them.

In the tree, a new or deleted paragraph takes its own mark with it. Word can never remove the last mark of a
cell or a story, or the one before a table. There the change is written as Word would record it: each
paragraph takes the mark before it, and the mark that stays has its format changed to suit its new text.
"""

from dataclasses import replace

from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.markup.elements import find_child, is_on, parse_element, to_xml
from chambers_word.tree import (
    MOVE_SUFFIX,
    PARAGRAPH_MARK,
    Attrs,
    Node,
    Suggestion,
    SuggestionKind,
    find_suggestion,
    merge_attrs,
    sort_suggestions,
)
from chambers_word.writing.revision_writer import RevisionWriter


def shift_final_marks(container: Node, revisions: RevisionWriter) -> dict[Node, Node]:
    """The paragraphs of this container that must be written otherwise than they stand."""
    found: dict[Node, Node] = {}
    stretch: list[Node] = []
    after_table = False
    for node in (*container.flow(), None):
        if node is not None and node.content is not None:
            stretch.append(node)
            continue
        for kind in ("insert", "delete"):
            _shift(stretch, kind, found, revisions, one_must_stay=node is None or after_table)
        stretch, after_table = [], True
    return found


def _shift(
    stretch: list[Node],
    kind: SuggestionKind,
    found: dict[Node, Node],
    revisions: RevisionWriter,
    *,
    one_must_stay: bool,
) -> None:
    def current(index: int) -> Node:
        return found.get(stretch[index], stretch[index])

    first = len(stretch)
    while (
        first
        and (mark := find_suggestion(current(first - 1), kind))
        and not mark.imported
        and mark.text != PARAGRAPH_MARK
    ):
        first -= 1
    marks = [mark for index in range(first, len(stretch)) if (mark := find_suggestion(current(index), kind))]
    if not marks:
        return
    formatters = {each.author for each in stretch[-1].suggestions if each.kind == "format"}
    if kind == "delete" and formatters - {marks[-1].author}:
        # Word holds one change of format for a paragraph. Someone else's matters more than an empty line.
        return
    if not first or "wordSection" in current(first - 1).attrs or find_suggestion(current(first - 1), kind):
        # No paragraph stays to lend its mark. If they fill a cell or part two tables, the last one stays.
        if one_must_stay and kind == "delete":
            found[stretch[-1]] = _marked(current(-1), kind, None)
        return
    survivor = current(first - 1)
    # The survivor lies outside the range of a move.
    lent = replace(marks[0], source=marks[0].source.removesuffix(MOVE_SUFFIX))
    for index, mark in enumerate([lent, *marks[1:], None], first - 1):
        found[stretch[index]] = _marked(current(index), kind, mark)
    for offset, mark in enumerate(marks):
        if offset + 1 == len(marks) or marks[offset + 1].id != mark.id:
            found[stretch[first + offset]] = _to_end(current(first + offset), survivor, mark, revisions)


def _marked(node: Node, kind: SuggestionKind, mark: Suggestion | None) -> Node:
    others = [each for each in node.suggestions if each.kind != kind]
    return replace(node, suggestions=sort_suggestions([*others, mark] if mark else others))


def _to_end(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> Node:
    """`node`, with a change of format that gives its mark the survivor's format once its text has gone."""
    marks = [each for each in node.suggestions if each.kind != "format"]
    if mark.kind == "insert":
        before, after = _format(survivor, rejected=True), _format(node, rejected=False)
        attrs = merge_attrs(node.attrs, {"wordMark": _mark_look(node, survivor, mark, revisions)})
    else:
        before, after = _format(node, rejected=True), _format(survivor, rejected=False)
        attrs = merge_attrs(node.attrs, {name: after.get(name) for name in FORMAT_ATTRS})
    if (_format(node, rejected=True), _format(node, rejected=False)) == (before, after):
        return replace(node, attrs=attrs)
    change = [mark.as_format_change(before, after)] if before != after else []
    return replace(node, attrs=attrs, suggestions=sort_suggestions([*marks, *change]))


def _mark_look(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> str | None:
    """The survivor's. But a hidden mark would hide the new paragraph's label, so showing it is tracked."""
    kept: str | None = survivor.attrs.get("wordMark")
    former = parse_element(kept or "", "rPr")
    if not is_on(find_child(former, "vanish")) or find_child(former, "rPrChange") is not None:
        return kept
    properties = parse_element(node.attrs.get("wordMark", ""), "rPr")
    properties.append(change := revisions.change("rPrChange", mark))
    change.append(former)
    return to_xml(properties)


def _format(node: Node, *, rejected: bool) -> Attrs:
    attrs = node.attrs
    for suggestion in node.suggestions if rejected else ():
        attrs = suggestion.revert(attrs)
    return {name: attrs[name] for name in FORMAT_ATTRS if name in attrs}
