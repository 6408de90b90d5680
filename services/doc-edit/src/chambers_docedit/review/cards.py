"""Each pending suggestion as a lawyer is shown it."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from hashlib import sha256

from chambers_docedit.model.document import Document
from chambers_docedit.review import descriptions
from chambers_docedit.review.layers import Layers
from chambers_docedit.review.stretches import Stretch, disturbed_in, stretches
from chambers_word.tree import MOVE, Node, Suggestion

_GAP = " … "


@dataclass(frozen=True)
class Recommendation:
    decision: str
    """`accept` or `reject`."""
    author: str
    date: str
    explanation: str


@dataclass(frozen=True)
class Card:
    id: str
    revision_id: str
    kind: str
    """`insert`, `delete`, `replace`, `move` or `format`."""
    author: str
    date: str
    source: str
    comment: str
    original_text: str
    suggested_text: str
    description: str
    """What the texts do not show, such as `bold` or `table row deleted`."""
    block_ids: list[str]
    disturbed: bool
    accepted_with: list[str]
    rejected_with: list[str]
    hash: str
    """Changes with anything that a decision on this card would do."""
    recommendation: Recommendation | None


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


def proposals(document: Document, nodes: Iterable[Node]) -> dict[str, Proposal]:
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


def all_proposals(document: Document) -> dict[str, Proposal]:
    return proposals(document, document.marked(*document.suggestion_ids))


def cards(document: Document) -> list[Card]:
    """In reading order."""
    found = all_proposals(document)
    digests = {key: _as_shown(document, key, proposal) for key, proposal in found.items()}
    layers = Layers(document)
    result = []
    for suggestion_id, proposal in found.items():
        accepted, rejected = (layers.decided_with(suggestion_id, accept=each) for each in (True, False))
        first = proposal.parts[0]
        result.append(
            Card(
                id=suggestion_id,
                revision_id=first.revision_id,
                kind=proposal.kind,
                author=first.author,
                date=first.date,
                source=str(first.source if first.imported else first.source.removesuffix(MOVE)),
                comment=first.comment,
                original_text=proposal.texts[0],
                suggested_text=proposal.texts[1],
                description=proposal.description,
                block_ids=[document.id_of(node) for node in document.marked(suggestion_id)],
                disturbed=proposal.disturbed,
                accepted_with=sorted(accepted - {suggestion_id}),
                rejected_with=sorted(rejected - {suggestion_id}),
                hash=_hash(digests[each] for each in sorted(accepted | rejected)),
                recommendation=recommendation_on(document, suggestion_id),
            )
        )
    return result


def card_hash(document: Document, layers: Layers, suggestion_id: str) -> str:
    """Reads only the blocks that a decision on this card would touch."""
    ids = layers.decided_with(suggestion_id, accept=True) | layers.decided_with(suggestion_id, accept=False)
    found = proposals(document, document.marked(*ids))
    return _hash(_as_shown(document, each, found[each]) for each in sorted(ids))


def wording_hash(document: Document, suggestion_id: str) -> str:
    """Changes with what this suggestion itself proposes."""
    return _digest(proposals(document, document.marked(suggestion_id))[suggestion_id]).hex()


def recommendation_on(document: Document, suggestion_id: str) -> Recommendation | None:
    """Advice on what the suggestion used to say is no advice."""
    entry = document.recommendations.get(suggestion_id)
    if entry is None or entry["hash"] != wording_hash(document, suggestion_id):
        return None
    return Recommendation(entry["decision"], entry["author"], entry["date"], entry["explanation"])


def _as_shown(document: Document, suggestion_id: str, proposal: Proposal) -> bytes:
    advice: str = document.recommendations.get(suggestion_id, {}).get("decision", "")
    return _digest(proposal) + advice.encode()


def _hash(digests: Iterable[bytes]) -> str:
    return sha256(b"".join(digests)).hexdigest()


def _digest(proposal: Proposal) -> bytes:
    texts = [each.texts for each in proposal.stretches]
    first, said = proposal.parts[0], descriptions.summary(proposal.phrases)
    shown = [first.id, first.author, proposal.kind, texts, said]
    return sha256(json.dumps(shown).encode()).digest()
