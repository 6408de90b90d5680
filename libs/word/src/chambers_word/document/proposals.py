"""What each pending suggestion proposes, and what an agent has recommended about it."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256
from typing import NamedTuple

from chambers_word.document import descriptions
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.spans import with_offsets
from chambers_word.tree import Node, Span, Suggestion

_GAP = " … "


@dataclass(frozen=True)
class Recommendation:
    decision: str
    """`accept` or `reject`."""
    author: str
    date: str
    explanation: str


class SuggestionRange(NamedTuple):
    """Neighbouring spans of one suggestion, such as a deleted word and the one that replaces it."""

    start: int
    end: int
    original: str
    suggested: str

    @property
    def texts(self) -> tuple[str, str]:
        return self.original, self.suggested


@dataclass
class Proposal:
    """What one suggestion does, in one node or in several."""

    parts: list[Suggestion] = field(default_factory=list)
    ranges: list[SuggestionRange] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    disturbed: bool = False
    hides: bool = False
    """It adds hidden text, or hides visible text."""

    @property
    def kind(self) -> str:
        if any(part.moved for part in self.parts):
            return "move"
        kinds = {part.kind for part in self.parts} - {"format"}
        return "replace" if len(kinds) > 1 else next(iter(kinds), "format")

    @property
    def changes(self) -> list[tuple[str, str]]:
        """Each original text with its suggested text, once however often the change is made."""
        return list(dict.fromkeys(each.texts for each in self.ranges if each.original or each.suggested))

    @property
    def texts(self) -> tuple[str, str]:
        """All the text that it removes, and all that it adds."""
        changes = self.changes
        return _GAP.join(old for old, _ in changes if old), _GAP.join(new for _, new in changes if new)

    @property
    def description(self) -> str:
        return descriptions.join_phrases(self.phrases + ["the text is hidden"] * self.hides)


def find_proposals(document: IndexedDocument, nodes: Iterable[Node]) -> dict[str, Proposal]:
    found: dict[str, Proposal] = {}
    for node in nodes:
        parts = [
            (each, descriptions.describe_span_change(span, each))
            for span in node.spans
            for each in span.suggestions
        ]
        parts += [
            (each, descriptions.describe_node_change(node, each, document.definitions))
            for each in node.suggestions
        ]
        if not parts:
            continue
        for part, phrases in parts:
            proposal = found.setdefault(part.id, Proposal())
            proposal.parts.append(part)
            proposal.phrases += phrases
        for suggestion_id, each in suggestion_ranges(node).items():
            found[suggestion_id].ranges += each
        for suggestion_id in disturbed_ids(node.spans):
            found[suggestion_id].disturbed = True
        for suggestion_id in descriptions.suggestions_that_hide_text(node, document.definitions):
            found[suggestion_id].hides = True
    return found


def all_proposals(document: IndexedDocument) -> dict[str, Proposal]:
    return find_proposals(document, document.suggestion_nodes(*document.suggestion_ids))


def wording_hash(document: IndexedDocument, suggestion_id: str) -> str:
    """Changes whenever the content of this suggestion does."""
    return proposal_digest(
        find_proposals(document, document.suggestion_nodes(suggestion_id))[suggestion_id]
    ).hex()


def recommendation_on(document: IndexedDocument, suggestion_id: str) -> Recommendation | None:
    """None if the suggestion has changed since the recommendation was made."""
    entry = document.recommendations.get(suggestion_id)
    if entry is None or entry["hash"] != wording_hash(document, suggestion_id):
        return None
    return Recommendation(entry["decision"], entry["author"], entry["date"], entry["explanation"])


def proposal_digest(proposal: Proposal) -> bytes:
    texts = [each.texts for each in proposal.ranges]
    first, summary = proposal.parts[0], descriptions.join_phrases(proposal.phrases)
    fields = [first.id, first.author, proposal.kind, texts, summary]
    return sha256(json.dumps(fields).encode()).digest()


def suggestion_ranges(block: Node) -> dict[str, list[SuggestionRange]]:
    found: dict[str, list[SuggestionRange]] = defaultdict(list)
    last_word_end = 0
    for at, span in with_offsets(block.spans):
        kinds: dict[str, set[str]] = defaultdict(set)
        for suggestion in span.suggestions:
            kinds[suggestion.id].add(suggestion.kind)
        for suggestion_id, own in kinds.items():
            ranges = found[suggestion_id]
            before = (
                ranges.pop()
                if ranges and ranges[-1].end >= last_word_end
                else SuggestionRange(at, at, "", "")
            )
            original = before.original + ("" if "insert" in own else span.plain_text)
            suggested = before.suggested + ("" if "delete" in own else span.plain_text)
            ranges.append(SuggestionRange(before.start, at + len(span.text), original, suggested))
        if span.plain_text:
            last_word_end = at + len(span.text)
    return found


def disturbed_ids(spans: Iterable[Span]) -> set[str]:
    """The ids of the suggestions that someone has typed in, cut into or split since they were made."""
    return {each.id for each in disturbed_suggestions(spans)}


def disturbed_suggestions(spans: Iterable[Span]) -> set[Suggestion]:
    marked: dict[Suggestion, str] = defaultdict(str)
    for span in spans:
        for suggestion in span.suggestions:
            marked[suggestion] += span.plain_text
    # One command may make the same change several times in a block, and those marks are equal.
    return {each for each, text in marked.items() if text != each.text * (len(text) // (len(each.text) or 1))}
