"""Each pending suggestion as a lawyer is shown it."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.review.dependencies import DependencyGraph
from chambers_word.document.proposals import (
    Proposal,
    Recommendation,
    all_proposals,
    find_proposals,
    proposal_digest,
    recommendation_on,
)
from chambers_word.tree import MOVE_SUFFIX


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


def list_cards(document: EditableDocument) -> list[Card]:
    """In reading order."""
    found = all_proposals(document)
    digests = {key: _as_shown(document, key, proposal) for key, proposal in found.items()}
    layers = DependencyGraph(document)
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
                source=str(first.source if first.imported else first.source.removesuffix(MOVE_SUFFIX)),
                comment=first.comment,
                original_text=proposal.texts[0],
                suggested_text=proposal.texts[1],
                description=proposal.description,
                block_ids=[document.id_of(node) for node in document.suggestion_nodes(suggestion_id)],
                disturbed=proposal.disturbed,
                accepted_with=sorted(accepted - {suggestion_id}),
                rejected_with=sorted(rejected - {suggestion_id}),
                hash=_hash(digests[each] for each in sorted(accepted | rejected)),
                recommendation=recommendation_on(document, suggestion_id),
            )
        )
    return result


def card_hash(document: EditableDocument, layers: DependencyGraph, suggestion_id: str) -> str:
    """Reads only the blocks that a decision on this card would touch."""
    ids = layers.decided_with(suggestion_id, accept=True) | layers.decided_with(suggestion_id, accept=False)
    found = find_proposals(document, document.suggestion_nodes(*ids))
    return _hash(_as_shown(document, each, found[each]) for each in sorted(ids))


def _as_shown(document: EditableDocument, suggestion_id: str, proposal: Proposal) -> bytes:
    advice: str = document.recommendations.get(suggestion_id, {}).get("decision", "")
    return proposal_digest(proposal) + advice.encode()


def _hash(digests: Iterable[bytes]) -> str:
    return sha256(b"".join(digests)).hexdigest()
