"""Finds the cross-references that a batch makes wrong, and the corrections that are certain."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.moves import is_live
from chambers_docedit.engine.model.reference_scope import ReferenceScope, find_chains
from chambers_docedit.engine.model.references import (
    CrossReference,
    ReferencedLabel,
    bookmarked_clauses,
    outer_labels,
    parse_reference_field,
    shows_label,
    split_label,
)
from chambers_docedit.engine.model.steps import DeleteText
from chambers_docedit.engine.model.text import fold, slice_spans
from chambers_docedit.engine.model.word_diff import TextHunk
from chambers_docedit.engine.planner.renumbering import Relabel, Renumbering, Stale
from chambers_word.document.labels import label_key
from chambers_word.document.text import length_of, positions, text_of
from chambers_word.tree import Node, Span, accepted_text, find_suggestion


def find_stale(renumbering: Renumbering, revision_id: str) -> list[Stale]:
    if not renumbering.changed:
        return []
    finder = _StaleReferenceFinder(renumbering, revision_id)
    return [each for story in renumbering.stories.values() for each in finder.find(story.blocks())]


class _StaleReferenceFinder:
    def __init__(self, renumbering: Renumbering, revision_id: str) -> None:
        self._renumbering, self._document, self._revision_id = renumbering, renumbering.document, revision_id
        relabels = renumbering.relabels
        self._relabels = list(relabels.values())
        self._indexes: dict[str, list[int]] = defaultdict(list)
        for index, each in enumerate(self._relabels):
            self._indexes[label_key(each.old)].append(index)
        self._by_new_label: dict[str, list[Node]] = defaultdict(list)
        for block, label in renumbering.labels.items():
            self._by_new_label[label_key(split_label(label)[1])].append(block)
        self._by_new_block = {renumbering.after(block): each for block, each in relabels.items()}
        bookmarks = bookmarked_clauses(self._document)
        self._bookmarks = {name: relabels[block] for name, block in bookmarks.items() if block in relabels}
        self._scope = ReferenceScope(
            self._document,
            {block: text_of(block) for block in self._document.blocks()},
            lambda reference: bool(self._resolve(reference, reference.labels[0].label, "")[0]),
        )
        self._latest: Relabel | None = None
        """The last numbered clause up to the block that is being read."""

    def find(self, blocks: Iterable[Node]) -> Iterator[Stale]:
        for block in blocks:
            self._latest = self._by_new_block.get(block, self._latest)
            yield from self._find_in(block)

    def _find_in(self, block: Node) -> Iterator[Stale]:
        spans, text = block.spans, accepted_text(block.spans)
        fields = [each for each in find_containers(spans) if each.computed]
        chains = find_chains(text)
        if not (fields or chains):
            return
        origins = self._origins(block)
        in_fields: set[int] = set()
        for each in fields:
            bookmark, shows_number = parse_reference_field(each)
            relabel = self._bookmarks.get(bookmark)
            if relabel and (shows_number or relabel.new is None):
                shown = accepted_text(slice_spans(spans, each.start, each.end))
                start = len(accepted_text(slice_spans(spans, 0, each.start)))
                in_fields.update(range(start, start + len(shown)))
                number = split_label(shown.strip())[1].rstrip(".")
                is_right = shows_label(number, relabel.new and split_label(relabel.new)[1])
                if relabel.old != relabel.new and not is_right:
                    new, at = _retype(number, relabel, None), start + shown.rfind(number)
                    hunks = [_hunk(origins[at : at + len(number)], new)]
                    yield Stale(block, shown, [relabel], True, self._if_certain(block, hunks))
        internal = {each.start for each in self._scope.find_internal(text, chains)}
        for chain in chains:
            labels = [each for reference in chain for each in reference.labels]
            written = {each for each in labels if None in origins[each.start : each.end]}
            skipped = written | {
                each for each in labels if in_fields.intersection(range(each.start, each.end))
            }
            lists = self._scope.named_lists(text, chain)
            for reference in chain:
                stale = self._check(
                    block, text, reference, origins, skipped, {each.label for each in written}, lists
                )
                if reference.start not in internal:
                    stale.corrections = None
                if stale.relabels:
                    yield stale

    def _origins(self, block: Node) -> list[int | None]:
        """For each character of the block's text, its position before the batch, or `None` if it is new."""
        shown = positions(block.spans, lambda span: is_live(span) and bool(span.plain_text))
        original = self._renumbering.original(block)
        if not self._document.has_node(original):
            new = set() if block in self._renumbering.carried else {*positions(block.spans, self._is_new)}
            return [None if at in new else at for at in shown]
        # Text that a withdrawal restores counts as new.
        live = set(positions(original.spans, is_live))
        before = [at if at in live else None for at in range(length_of(original.spans))]
        change = self._renumbering.change.block_changes.get(original)
        for step in reversed(change.splices) if change else ():
            if isinstance(step, DeleteText):
                del before[step.at : step.at + step.length]
            else:
                before[step.at : step.at] = [None] * length_of(step.spans)
        return [before[at] for at in shown]

    def _is_new(self, span: Span) -> bool:
        insertion = find_suggestion(span, "insert")
        return insertion is not None and insertion.revision_id == self._revision_id

    def _if_certain(self, block: Node, hunks: list[TextHunk | None]) -> list[TextHunk] | None:
        """The second half of a split has no steps of its own, so its text cannot be corrected."""
        original = self._renumbering.original(block)
        is_editable = self._document.has_node(original) or block in self._renumbering.carried
        return list(filter(None, hunks)) if is_editable and all(hunks) else None

    def _check(
        self,
        block: Node,
        text: str,
        reference: CrossReference,
        origins: list[int | None],
        skipped: set[ReferencedLabel],
        written: set[str],
        lists: set[int] | None,
    ) -> Stale:
        """`written` has the labels that the batch wrote in the same chain. `lists` are those it names."""
        own = self._by_new_block.get(block)
        relabels: list[Relabel] = []
        hunks: list[TextHunk | None] = []
        previous: list[int] = []
        context = self._renumbering.labels.get(block, "")
        for cited in reference.labels:
            indexes, suffix = self._resolve(reference, cited.label, own.old if own else "")
            indexes = [] if cited in skipped else self._narrow(indexes, cited.caption, lists)
            found = [self._relabels[index] for index in indexes]
            found = [Relabel(old + suffix, new and new + suffix, clause) for old, new, clause in found]
            if not found or self._is_meant_anew(cited, found, written):
                previous, context = [], cited.label
                continue
            if cited.closes_range and len(previous) == len(indexes) == 1:
                members = self._relabels[previous[0] : indexes[0] + 1]
                depth = _label_depth(self._relabels[indexes[0]].old)
                relabels += [each for each in members[1:-1] if _label_depth(each.old) == depth]
                moved = {each.clause in self._renumbering.moved_to for each in members}
                hunks += [None] * (len(moved) > 1)
            relabels += found
            if lists is not None and any(self._list_of(each.clause) not in lists for each in found):
                hunks.append(None)
            typed = text[cited.start : cited.end].lstrip()
            new = _retype(typed, found[0], context) if len({each.new for each in found}) == 1 else None
            if new != "".join(typed.split()):
                hunks.append(_hunk(origins[cited.end - len(typed) : cited.end], new))
            previous, context = indexes, found[0].new or ""
        changed = {each[:2]: each for each in relabels if each.old != each.new}
        shown = text[reference.start : reference.end]
        return Stale(block, shown, list(changed.values()), False, self._if_certain(block, hunks))

    def _narrow(self, indexes: list[int], caption: str, named_lists: set[int] | None) -> list[int]:
        """Schedules often number again from 1. A caption, a name or being in the first list says which."""
        if len(indexes) < 2:
            return indexes
        clauses = [self._relabels[index].clause for index in indexes]
        if (
            len(named := [i for i, each in zip(indexes, clauses, strict=True) if _has_caption(each, caption)])
            == 1
        ):
            return named
        if named_lists is not None:
            indexes = [
                i for i, each in zip(indexes, clauses, strict=True) if self._list_of(each) in named_lists
            ] or indexes
        lists = [self._list_of(self._relabels[index].clause) for index in indexes]
        here = self._list_of(self._latest.clause) if self._latest else None
        return indexes[:1] if here is not None and here == lists[0] and here not in lists[1:] else indexes

    def _list_of(self, clause: Node) -> int | None:
        position = self._document.list_position(clause)
        return position.family if position else None

    def _is_meant_anew(self, cited: ReferencedLabel, found: list[Relabel], written: set[str]) -> bool:
        """Whether a number that the batch left in place is right for the clause that has it now.

        An edit of "Section 6 (Fees)" to "Section 6 (Data), Section 7 (Fees)" does not mark the 6.
        """
        if any(_has_caption(each.clause, cited.caption) for each in found):
            return False
        successors = self._by_new_label.get(label_key(cited.label), ())
        return any(_has_caption(each, cited.caption) for each in successors) or any(
            each.new and split_label(each.new)[1] in written for each in found
        )

    def _resolve(self, reference: CrossReference, label: str, own_label: str) -> tuple[list[int], str]:
        """The indexes of the clauses with this label, and any suffix that names an item typed in them."""
        if label.startswith("("):
            # "Paragraph (a)" means the nearest one.
            keys = ((outer + label, "") for outer in outer_labels(own_label))
        else:
            words = [reference.word] if reference.is_named else [reference.word, ""]
            keys = ((word + outer, label[len(outer) :]) for outer in outer_labels(label) for word in words)
        for key, suffix in keys:
            if indexes := self._indexes.get(label_key(key)):
                return indexes, suffix
        return [], ""


def _has_caption(clause: Node, caption: str) -> bool:
    return bool(caption) and fold(text_of(clause)).casefold().startswith(fold(caption).casefold())


def _retype(typed: str, relabel: Relabel, context: str | None) -> str | None:
    """The new label in the form that the old one was typed in, or `None` if there is no such form.

    "(b)" stays that short if it is a field, or if `context` is the label of a clause beside its own.
    """
    (old_word, old), (word, new) = split_label(relabel.old), split_label(relabel.new or "")
    typed = "".join(typed.split())
    if not new or word != old_word or not old.lower().endswith(typed.lower()):
        return None
    outer = list(outer_labels(new))[typed.count("(") :][:1] if typed.startswith("(") else []
    if outer and (context is None or outer[0] in outer_labels(split_label(context)[1])):
        return new.removeprefix(outer[0])
    return new


def _hunk(origins: list[int | None], text: str | None) -> TextHunk | None:
    kept = [each for each in origins if each is not None]
    return TextHunk(kept[0], kept[-1] + 1, text) if text and kept and kept == origins else None


def _label_depth(label: str) -> int:
    return label.count(".") + label.count("(")
