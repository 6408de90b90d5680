"""Turns a verdict into steps, closing up the paragraphs, rows and tables that it takes away."""

from collections.abc import Iterable, Iterator

from chambers_docedit.engine.model.atoms import attached_nodes
from chambers_docedit.engine.model.change import BlockChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.moves import pair_moved_blocks, transfer_markers
from chambers_docedit.engine.model.steps import (
    TOMBSTONE,
    DeleteText,
    InsertNodes,
    InsertText,
    RemoveNode,
    SetMarks,
    Step,
    TextStep,
    Tombstone,
    UpdateNode,
)
from chambers_docedit.engine.review.comments import margin_after
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.labels import joined_format_source
from chambers_word.document.spans import length_of, with_offsets
from chambers_word.markup.containers import clear_placeholder
from chambers_word.tree import (
    PARAGRAPH_MARK,
    AtomRole,
    Attrs,
    Node,
    Span,
    Suggestion,
    diff_attrs,
    merge_attrs,
)

_NOTHING_WHEN_EMPTY = ("table", "tableRow", "contentControl")


def decision_steps(
    document: EditableDocument, verdict: Resolution, *, removal: type[RemoveNode | Tombstone] = RemoveNode
) -> list[Step]:
    return _Decision(document, verdict).steps(removal)


class _Decision:
    def __init__(self, document: EditableDocument, verdict: Resolution) -> None:
        self._document = document
        self._verdict = verdict
        self._steps: list[Step] = []
        self._spans: dict[Node, list[Span]] = {}
        self._states: dict[Node, tuple[Attrs, tuple[Suggestion, ...]]] = {}
        self._gone: set[Node] = set()
        self._unmarked: dict[Node, Suggestion] = {}
        """The paragraphs whose mark goes, which joins each to the next."""
        self._heirs: dict[Node, Node] = {}
        """For a block that goes, the one that has its words."""

    def steps(self, removal: type[RemoveNode | Tombstone]) -> list[Step]:
        nodes = self._document.suggestion_nodes(*self._verdict.ids)
        for node in nodes:
            self._decide_text(node)
        self._finish_moves(nodes)
        for node in nodes:
            self._decide_node(node)
        for node in nodes:
            self._fill_controls_around(node)
        self._drop_emptied()
        while self._unmarked:
            self._close_up(next(iter(self._unmarked)))
        self._drop_emptied()
        for node, (attrs, suggestions) in self._states.items():
            if (attrs, suggestions) != (node.attrs, node.suggestions):
                changes = dict.fromkeys(node.attrs.keys() - attrs.keys()) | diff_attrs(attrs, node.attrs)
                add = tuple(each for each in suggestions if each not in node.suggestions)
                drop = tuple(each for each in node.suggestions if each not in suggestions)
                self._steps.append(UpdateNode(node, changes, add, drop))
        outermost = [node for node in self._gone if self._gone.isdisjoint(self._document.ancestors(node))]
        margin = margin_after(self._document, self._verdict, outermost, self._heirs)
        return self._steps + margin + [removal(node) for node in outermost]

    def _decide_text(self, block: Node) -> None:
        after = self._verdict.on_spans(block.spans)
        self._spans[block] = list(filter(None, after))
        for (at, old), new in zip(with_offsets(block.spans), after, strict=True):
            if new is None:
                self._steps.append(DeleteText(block, at, len(old.text)))
                self._drop_attached(old)
            elif new != old:
                self._steps.append(SetMarks(block, at, (new,)))

    def _finish_moves(self, nodes: list[Node]) -> None:
        moves = {each.id for node in nodes for span in node.spans for each in span.suggestions if each.moved}
        for move in moves & self._verdict.ids:
            pairs = pair_moved_blocks(self._document, move, accept=move in self._verdict.accepted)
            self._heirs |= pairs
            handed = list(transfer_markers(pairs, move))
            self._steps += handed
            by_block: dict[Node, list[TextStep]] = {step.block: [] for step in handed}
            for step in self._steps if handed else ():
                if isinstance(step, SetMarks | InsertText | DeleteText) and step.block in by_block:
                    by_block[step.block].append(step)
            self._spans |= {block: list(BlockChange(block, own).spans) for block, own in by_block.items()}

    def _decide_node(self, node: Node) -> None:
        attrs, _ = self._states[node] = self._verdict.on_node(node, self._document.definitions.styles)
        removal = self._verdict.removal(node)
        if node.type == "wordBlock" and "word" not in attrs:
            self._gone.add(node)
        elif removal is None or node.type == "contentControl":
            return
        # All the text under a suggestion of ours is marked, so whatever is left was typed by someone since.
        elif (
            removal.imported
            or removal.text == PARAGRAPH_MARK
            or all(span.is_anchor or span.is_note_number for span in self._contents(node.blocks()))
        ):
            if node.content is None:
                self._drop(node)
            else:
                self._unmarked[node] = removal

    def _fill_controls_around(self, block: Node) -> None:
        for node in self._document.ancestors(block) if any(map(self._verdict.fills, block.spans)) else ():
            attrs, suggestions = self._state(node)
            if node.type == "contentControl" and "word" in attrs:
                self._states[node] = (
                    merge_attrs(attrs, {"word": clear_placeholder(attrs["word"])}),
                    suggestions,
                )

    def _drop(self, node: Node) -> None:
        self._gone.add(node)
        for block in node.blocks():
            for span in block.spans:
                self._drop_attached(span)

    def _drop_attached(self, span: Span) -> None:
        """A note or a text box goes with what it hangs from, or its text would linger unseen in the file."""
        for node in attached_nodes(self._document, span):
            if node not in self._gone:
                self._drop(node)

    def _close_up(self, first: Node) -> None:
        chain, last_removal = [first], self._unmarked.pop(first)
        accept, table = last_removal.kind == "delete", None
        for node in self._staying(self._document.after(first)):
            if node.content is None:
                table = node
                break
            chain.append(node)
            if node not in self._unmarked:
                self._join(chain, accept=accept)
                return
            last_removal = self._unmarked.pop(node)
        previous = next(self._staying(self._document.before(first)), None)
        after_paragraph = previous is not None and previous.content is not None
        # A cell or a story must end with a paragraph, and two tables with none between become one.
        would_join_tables = previous is not None and accept and not last_removal.imported
        needed = not after_paragraph and (table is None or would_join_tables)
        if needed or any(map(self._says_anything, chain)):
            self._join(chain, accept=accept)
        else:
            self._dissolve(chain, previous if after_paragraph else None)

    def _join(self, chain: list[Node], *, accept: bool) -> None:
        """The joined paragraph has the last one's mark. It lives on in the first that has text."""
        with_text = [block for block in chain if self._says_anything(block)]
        home = with_text[0] if with_text else chain[-1]
        at = chain.index(home)
        self._append(home, self._contents(chain[:at]), at_start=True)
        self._append(home, self._contents(chain[at + 1 :]))
        attrs, suggestions = self._state(chain[-1])
        # A change of format that is still pending on either would be lost with the other's format.
        if accept and not any(self._state(each)[1] for each in (chain[0], chain[-1])):
            giver = chain[-1] if chain[-1] in with_text else joined_format_source(chain)
            attrs = merge_attrs(self._state(giver)[0], {"wordSection": attrs.get("wordSection")})
        self._states[home] = merge_attrs(attrs, {"id": home.attrs.get("id")}), suggestions
        self._gone.update(block for block in chain if block is not home)
        self._heirs |= {block: home for block in chain if block not in self._heirs}

    def _dissolve(self, chain: list[Node], previous: Node | None) -> None:
        """No paragraph follows to take in the bookmarks and comments of these."""
        anchors = self._contents(chain)
        self._gone.update(chain)
        if previous:
            self._append(previous, anchors)
        elif ranges := [span.atom.xml for span in anchors if span.atom and span.atom.role == AtomRole.ANCHOR]:
            self._steps.append(
                InsertNodes(chain[0], (Node("wordBlock", {"word": "".join(ranges)}),), before=True)
            )

    def _append(self, block: Node, spans: tuple[Span, ...], *, at_start: bool = False) -> None:
        if spans:
            self._steps.append(InsertText(block, 0 if at_start else length_of(block.spans), spans))

    def _drop_emptied(self) -> None:
        parents = {self._document.parent(node) for node in self._gone}
        while parents:
            parent = parents.pop()
            if parent.type in _NOTHING_WHEN_EMPTY and all(
                child in self._gone or child.type in ("wordBlock", TOMBSTONE) for child in parent.children
            ):
                self._gone.add(parent)
                parents.add(self._document.parent(parent))

    def _staying(self, nodes: Iterable[Node]) -> Iterator[Node]:
        return (node for node in nodes if node not in self._gone)

    def _state(self, node: Node) -> tuple[Attrs, tuple[Suggestion, ...]]:
        return self._states.get(node, (node.attrs, node.suggestions))

    def _contents(self, blocks: Iterable[Node]) -> tuple[Span, ...]:
        return tuple(span for block in blocks for span in self._spans.get(block, block.spans))

    def _says_anything(self, block: Node) -> bool:
        return not all(span.is_anchor for span in self._contents([block]))
