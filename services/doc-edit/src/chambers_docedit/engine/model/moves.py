"""Pairs the source and the destination of a tracked move, and transfers bookmarks between them.

A bookmark may appear only once in a file, so it must end up in whichever copy of the text is kept.
"""

from collections.abc import Iterable, Iterator

from chambers_docedit.engine.model.steps import DeleteText, InsertText
from chambers_word.document.index import NodeIndex
from chambers_word.document.text import positions, with_offsets
from chambers_word.markup.revisions import span_marker
from chambers_word.tree import Node, Span, SuggestionKind, find_suggestion


def is_live(item: Span | Node) -> bool:
    """Whether it is text, or a paragraph mark, that stays if every suggestion is accepted."""
    return not (find_suggestion(item, "delete") or (isinstance(item, Span) and item.is_anchor))


def is_deleted(node: Node) -> bool:
    """Whether pending changes remove the whole of this paragraph, table, row or cell."""
    if node.type == "table":
        return all(map(is_deleted, node.flow()))
    is_marked = node.type != "contentControl" and find_suggestion(node, "delete")
    return bool(is_marked) and not any(is_live(span) for block in node.blocks() for span in block.spans)


def pair_moved_blocks(index: NodeIndex, suggestion_id: str, *, accept: bool) -> dict[Node, Node]:
    """Maps each block whose text a decision on this move removes to the block that keeps that text."""
    nodes = index.suggestion_nodes(suggestion_id)
    blocks = [each for each in nodes if index.story_of(each) is index.story_of(nodes[0])]
    kinds: tuple[SuggestionKind, SuggestionKind] = ("delete", "insert") if accept else ("insert", "delete")
    removed, kept = (
        [block for block in blocks if any(_is_moved(span, suggestion_id, kind) for span in block.spans)]
        for kind in kinds
    )
    return dict(zip(removed, kept, strict=True)) if len(removed) == len(kept) else {}


def contained_markers(blocks: Iterable[Node]) -> set[tuple[str, str]]:
    """The kind and id of each bookmark and comment that lies entirely within these blocks."""
    ends: dict[tuple[str, str], set[str]] = {}
    for marker in filter(None, (span_marker(span) for block in blocks for span in block.spans)):
        ends.setdefault((marker.kind, marker.id), set()).add(marker.end)
    complete = ({"Start", "End"}, {"Start", "End", "Reference"}, {"Reference"})
    return {key for key, found in ends.items() if found in complete}


def transfer_markers(pairs: dict[Node, Node], suggestion_id: str) -> Iterator[DeleteText | InsertText]:
    """Moves the markers of each block that is removed entirely to the same position in its pair."""
    emptied = [
        block
        for block in pairs
        if all(not is_live(span) or _is_moved(span, suggestion_id) for span in block.spans)
    ]
    movable = contained_markers(emptied)
    for block in emptied:
        targets = positions(pairs[block].spans, lambda span: _is_moved(span, suggestion_id))
        # A marker at either end stays outside any text there that was deleted before the move.
        text = positions(pairs[block].spans, lambda span: not span.is_anchor)
        places = [text[0], *(at + 1 for at in targets[:-1]), text[-1] + 1]
        offset = 0
        for at, span in with_offsets(block.spans):
            if (marker := span_marker(span)) and (marker.kind, marker.id) in movable:
                yield DeleteText(block, at, 1)
                yield InsertText(pairs[block], places[min(offset, len(targets))], (span,))
            offset += len(span.text) * _is_moved(span, suggestion_id)


def _is_moved(span: Span, suggestion_id: str, kind: SuggestionKind | None = None) -> bool:
    return not span.is_anchor and any(
        each.id == suggestion_id and each.moved and kind in (None, each.kind) for each in span.suggestions
    )
