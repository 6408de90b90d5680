"""A reviewer's choice of suggestions, and what deciding them comes to."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from chambers_core.errors import Conflict, NotFound
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.review.cards import card_hash
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.dependencies import DependencyGraph
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.proposals import Proposal, all_proposals, recommendation_on


@dataclass(frozen=True)
class SelectOne:
    id: str
    hash: str | None
    """Of its card, as the reviewer saw it. Only a file, which cannot have changed, needs none."""


@dataclass(frozen=True)
class SelectMany:
    """All suggestions, or those of one revision or author."""

    revision_id: str | None = None
    author: str | None = None


class DecisionPlan(NamedTuple):
    change: DocumentChange
    decided: list[str]
    """Those chosen, with their groups and the suggestions layered with them."""
    skipped: list[str]
    """Those left pending: someone has typed in them or in one that they go with, or advice conflicts."""


def plan_decision(
    document: EditableDocument, *choices: SelectOne | SelectMany, accept: bool | None
) -> DecisionPlan:
    """Where `accept` is `None`, each is decided as it was recommended."""
    layers = DependencyGraph(document)
    found = all_proposals(document) if any(isinstance(each, SelectMany) for each in choices) else {}
    disturbed = {suggestion_id for suggestion_id, proposal in found.items() if proposal.disturbed}
    chosen: list[str] = []
    for choice in choices:
        if isinstance(choice, SelectOne):
            _check_shown(document, layers, choice)
            chosen.append(choice.id)
        else:
            chosen += _among(found, choice)
    wishes = _recommended(document, chosen) if accept is None else dict.fromkeys(chosen, accept)
    barred = disturbed | _contested(layers, wishes) if accept is None else disturbed
    decided: dict[str, bool] = {}
    skipped = []
    for suggestion_id, wish in wishes.items():
        together = set() if suggestion_id in decided else layers.decided_with(suggestion_id, accept=wish)
        if together & barred:
            skipped.append(suggestion_id)
        else:
            decided |= dict.fromkeys(together, wish)
    verdict = Resolution(decided.keys(), {each for each, accepted in decided.items() if accepted})
    return DecisionPlan(DocumentChange(document, decision_steps(document, verdict)), sorted(decided), skipped)


def _among(found: Mapping[str, Proposal], choice: SelectMany) -> list[str]:
    chosen = [
        suggestion_id
        for suggestion_id, proposal in found.items()
        if choice.author in (None, proposal.parts[0].author)
        and choice.revision_id in (None, proposal.parts[0].revision_id)
    ]
    if not chosen and choice != SelectMany():
        raise NotFound("No pending suggestion has that author or revision; list them to see who made each.")
    return chosen


def _recommended(document: EditableDocument, chosen: list[str]) -> dict[str, bool]:
    advice = {each: recommendation_on(document, each) for each in chosen}
    if not any(advice.values()):
        raise NotFound("Nothing is recommended for that choice; accept or reject instead.")
    return {suggestion_id: each.decision == "accept" for suggestion_id, each in advice.items() if each}


def _contested(layers: DependencyGraph, wishes: dict[str, bool]) -> set[str]:
    """Those that one recommendation would accept and another reject."""
    reached: dict[bool, set[str]] = {True: set(), False: set()}
    for suggestion_id, wish in wishes.items():
        reached[wish] |= layers.decided_with(suggestion_id, accept=wish)
    return reached[True] & reached[False]


def _check_shown(document: EditableDocument, layers: DependencyGraph, choice: SelectOne) -> None:
    if not document.suggestion_nodes(choice.id):
        raise NotFound("No pending suggestion has that id; list them again, as it may have been decided.")
    if choice.hash is not None and choice.hash != card_hash(document, layers, choice.id):
        raise Conflict("That suggestion has changed since it was shown; look at it again before deciding.")
