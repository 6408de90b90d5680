"""What each pending suggestion proposes, and what an agent has recommended about it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from chambers_word.document import descriptions
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.stretches import Stretch, disturbed_in, stretches
from chambers_word.tree import Node, Suggestion

_GAP = " … "


@dataclass(frozen=True)
class Recommendation:
    decision: str
    """`accept` or `reject`."""
    author: str
    date: str
    explanation: str


@dataclass
class Proposal:
    """What one suggestion does, in one node or in several."""

    parts: list[Suggestion] = field(default_factory=list)
    stretches: list[Stretch] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    disturbed: bool = False
    hides: bool = False
    """It adds hidden text, or hides text that showed."""

    @property
    def kind(self) -> str:
        if any(part.moved for part in self.parts):
            return "move"
        kinds = {part.kind for part in self.parts} - {"format"}
        return "replace" if len(kinds) > 1 else next(iter(kinds), "format")

    @property
    def changes(self) -> list[tuple[str, str]]:
        """Each original text with its suggested text, once however often the change is made."""
        return list(dict.fromkeys(each.texts for each in self.stretches if each.original or each.suggested))

    @property
    def texts(self) -> tuple[str, str]:
        """All that it takes out, and all that it puts in."""
        changes = self.changes
        return _GAP.join(old for old, _ in changes if old), _GAP.join(new for _, new in changes if new)

    @property
    def description(self) -> str:
        return descriptions.summary(self.phrases + ["the text is hidden"] * self.hides)


def proposals(document: IndexedDocument, nodes: Iterable[Node]) -> dict[str, Proposal]:
    found: dict[str, Proposal] = {}
    for node in nodes:
        parts = [(each, descriptions.of_span(span, each)) for span in node.spans for each in span.suggestions]
        parts += [(each, descriptions.of_node(node, each, document.definitions)) for each in node.suggestions]
        if not parts:
            continue
        for part, phrases in parts:
            proposal = found.setdefault(part.id, Proposal())
            proposal.parts.append(part)
            proposal.phrases += phrases
        for suggestion_id, each in stretches(node).items():
            found[suggestion_id].stretches += each
        for suggestion_id in disturbed_in(node.spans):
            found[suggestion_id].disturbed = True
        for suggestion_id in descriptions.hiding(node, document.definitions):
            found[suggestion_id].hides = True
    return found


def all_proposals(document: IndexedDocument) -> dict[str, Proposal]:
    return proposals(document, document.marked(*document.suggestion_ids))


def wording_hash(document: IndexedDocument, suggestion_id: str) -> str:
    """Changes with what this suggestion itself proposes."""
    return proposal_digest(proposals(document, document.marked(suggestion_id))[suggestion_id]).hex()


def recommendation_on(document: IndexedDocument, suggestion_id: str) -> Recommendation | None:
    """Advice on what the suggestion used to say is no advice."""
    entry = document.recommendations.get(suggestion_id)
    if entry is None or entry["hash"] != wording_hash(document, suggestion_id):
        return None
    return Recommendation(entry["decision"], entry["author"], entry["date"], entry["explanation"])


def proposal_digest(proposal: Proposal) -> bytes:
    texts = [each.texts for each in proposal.stretches]
    first, said = proposal.parts[0], descriptions.summary(proposal.phrases)
    shown = [first.id, first.author, proposal.kind, texts, said]
    return sha256(json.dumps(shown).encode()).digest()
