"""Moves tracked paragraph marks to positions where Word can accept or reject them.

In the tree, an inserted or deleted paragraph includes its own mark. But Word cannot remove the last mark of a
cell or a story, or the mark before a table. In those places the change is written as Word would record it:
each paragraph uses the mark before it, and the remaining mark gets a format change to match its new text.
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
    """Maps each paragraph of this container that must be written differently to its replacement."""
    replacements: dict[Node, Node] = {}
    paragraphs: list[Node] = []
    after_table = False
    for node in (*container.flow(), None):
        if node is not None and node.content is not None:
            paragraphs.append(node)
            continue
        for kind in ("insert", "delete"):
            _shift(paragraphs, kind, replacements, revisions, one_must_stay=node is None or after_table)
        paragraphs, after_table = [], True
    return replacements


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
    while first and (mark := find_suggestion(current(first - 1), kind)):
        if mark.imported or mark.text == PARAGRAPH_MARK:
            break
        marks.append(mark)
        first -= 1
    marks.reverse()
    if not marks:
        return
    formatters = {each.author for each in paragraphs[-1].suggestions if each.kind == "format"}
    if kind == "delete" and formatters - {marks[-1].author}:
        # Word allows one format change per paragraph. Keep the other author's, and leave an empty line.
        return
    if not first or "wordSection" in current(first - 1).attrs or find_suggestion(current(first - 1), kind):
        # There is no earlier mark to use. If they fill a cell or separate two tables, the last one stays.
        if one_must_stay and kind == "delete":
            replacements[paragraphs[-1]] = _replace_mark(current(-1), kind, None)
        return
    survivor = current(first - 1)
    # The surviving paragraph is outside the range of a move.
    borrowed = replace(marks[0], source=marks[0].source.removesuffix(MOVE_SUFFIX))
    for index, mark in enumerate([borrowed, *marks[1:], None], first - 1):
        replacements[paragraphs[index]] = _replace_mark(current(index), kind, mark)
    for offset, mark in enumerate(marks):
        if offset + 1 == len(marks) or marks[offset + 1].id != mark.id:
            index = first + offset
            replacements[paragraphs[index]] = _add_format_change(current(index), survivor, mark, revisions)


def _replace_mark(node: Node, kind: SuggestionKind, mark: Suggestion | None) -> Node:
    others = [each for each in node.suggestions if each.kind != kind]
    return replace(node, suggestions=sort_suggestions([*others, mark] if mark else others))


def _add_format_change(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> Node:
    """Adds a format change, so that the mark has the survivor's format once the node's text is removed."""
    marks = [each for each in node.suggestions if each.kind != "format"]
    if mark.kind == "insert":
        before, after = _format_attrs(survivor, rejected=True), _format_attrs(node, rejected=False)
        attrs = merge_attrs(node.attrs, {"wordMark": _mark_properties(node, survivor, mark, revisions)})
    else:
        before, after = _format_attrs(node, rejected=True), _format_attrs(survivor, rejected=False)
        attrs = merge_attrs(node.attrs, {name: after.get(name) for name in FORMAT_ATTRS})
    if (_format_attrs(node, rejected=True), _format_attrs(node, rejected=False)) == (before, after):
        return replace(node, attrs=attrs)
    change = [mark.as_format_change(before, after)] if before != after else []
    return replace(node, attrs=attrs, suggestions=sort_suggestions([*marks, *change]))


def _mark_properties(node: Node, survivor: Node, mark: Suggestion, revisions: RevisionWriter) -> str | None:
    """Uses the survivor's. If that mark is hidden it would hide the new label, so unhiding it is tracked."""
    kept: str | None = survivor.attrs.get("wordMark")
    former = parse_element(kept or "", "rPr")
    if not is_on(find_child(former, "vanish")) or find_child(former, "rPrChange") is not None:
        return kept
    properties = parse_element(node.attrs.get("wordMark", ""), "rPr")
    properties.append(change := revisions.revision("rPrChange", mark))
    change.append(former)
    return to_xml(properties)


def _format_attrs(node: Node, *, rejected: bool) -> Attrs:
    attrs = node.attrs
    for suggestion in node.suggestions if rejected else ():
        attrs = suggestion.revert(attrs)
    return {name: attrs[name] for name in FORMAT_ATTRS if name in attrs}
