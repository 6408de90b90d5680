"""The two ends of a move. A bookmark can be in a file only once, so it goes with the end that stays."""

from collections.abc import Iterable, Iterator

from chambers_docedit.engine.model.steps import DeleteText, InsertText
from chambers_word.document.index import NodeIndex
from chambers_word.document.spans import positions, with_offsets
from chambers_word.markup.annotations import span_marker
from chambers_word.tree import Node, Span, SuggestionKind


def pair_moved_blocks(index: NodeIndex, suggestion_id: str, *, accept: bool) -> dict[Node, Node]:
    """For each block whose text a decision on this move takes away, the block that keeps that text."""
    nodes = index.suggestion_nodes(suggestion_id)
    blocks = [each for each in nodes if index.story_of(each) is index.story_of(nodes[0])]
    kinds: tuple[SuggestionKind, SuggestionKind] = ("delete", "insert") if accept else ("insert", "delete")
    going, staying = (
        [block for block in blocks if any(_is_moved(span, suggestion_id, kind) for span in block.spans)]
        for kind in kinds
    )
    return dict(zip(going, staying, strict=True)) if len(going) == len(staying) else {}


def contained_markers(blocks: Iterable[Node]) -> set[tuple[str, str]]:
    """The bookmarks and comments that do not reach beyond these blocks, as their kind and id."""
    ends: dict[tuple[str, str], set[str]] = {}
    for marker in filter(None, (span_marker(span) for block in blocks for span in block.spans)):
        ends.setdefault((marker.kind, marker.id), set()).add(marker.end)
    whole = ({"Start", "End"}, {"Start", "End", "Reference"}, {"Reference"})
    return {key for key, found in ends.items() if found in whole}


def transfer_markers(pairs: dict[Node, Node], suggestion_id: str) -> Iterator[DeleteText | InsertText]:
    """Takes the markers out of each block that goes whole, and puts them at the same place in its twin."""
    emptied = [
        block
        for block in pairs
        if all(span.is_anchor or _is_moved(span, suggestion_id) for span in block.spans)
    ]
    travelling = contained_markers(emptied)
    for block in emptied:
        places = positions(pairs[block].spans, lambda span: _is_moved(span, suggestion_id))
        passed = 0
        for at, span in with_offsets(block.spans):
            if (marker := span_marker(span)) and (marker.kind, marker.id) in travelling:
                yield DeleteText(block, at, 1)
                yield InsertText(pairs[block], places[:passed][-1] + 1 if passed else places[0], (span,))
            passed += 0 if span.is_anchor else len(span.text)


def _is_moved(span: Span, suggestion_id: str, kind: SuggestionKind | None = None) -> bool:
    return not span.is_anchor and any(
        each.id == suggestion_id and each.moved and kind in (None, each.kind) for each in span.suggestions
    )
