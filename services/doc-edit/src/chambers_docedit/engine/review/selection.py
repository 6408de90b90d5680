"""Plans a reviewer's decision on the suggestions that they select."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from chambers_core.errors import Conflict, NotFound
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import DocumentChange
from chambers_docedit.engine.review.cards import card_hash
from chambers_docedit.engine.review.decision import decision_steps
from chambers_docedit.engine.review.dependencies import DependencyGraph
from chambers_docedit.engine.review.resolution import Resolution
from chambers_word.document.proposals import Proposal, all_proposals, recommendation_on


@dataclass(frozen=True)
class SelectOne:
    id: str
    hash: str | None
    """The hash of the card that the reviewer saw, or `None` if nobody else can change the document."""


@dataclass(frozen=True)
class SelectMany:
    """All suggestions, or those of one revision or author."""

    revision_id: str | None = None
    author: str | None = None


class DecisionPlan(NamedTuple):
    change: DocumentChange
    decided: list[str]
    """The selected suggestions, with their groups and their dependencies."""
    skipped: list[str]
    """Those left pending, because someone typed in them or in a dependency, or recommendations conflict."""


def plan_decision(
    document: EditableDocument, *selections: SelectOne | SelectMany, accept: bool | None
) -> DecisionPlan:
    """If `accept` is `None`, each suggestion is decided as it was recommended."""
    graph = DependencyGraph(document)
    found = all_proposals(document) if any(isinstance(each, SelectMany) for each in selections) else {}
    disturbed = {suggestion_id for suggestion_id, proposal in found.items() if proposal.disturbed}
    selected: list[str] = []
    for selection in selections:
        if isinstance(selection, SelectOne):
            _check_card(document, graph, selection)
            selected.append(selection.id)
        else:
            selected += _select(found, selection)
    wanted = _recommended_decisions(document, selected) if accept is None else dict.fromkeys(selected, accept)
    blocked = disturbed | _conflicting(graph, wanted) if accept is None else disturbed
    decided: dict[str, bool] = {}
    skipped = []
    for suggestion_id, accepting in wanted.items():
        together = set() if suggestion_id in decided else graph.decided_with(suggestion_id, accept=accepting)
        if together & blocked:
            skipped.append(suggestion_id)
        else:
            decided |= dict.fromkeys(together, accepting)
    resolution = Resolution(decided.keys(), {each for each, accepted in decided.items() if accepted})
    return DecisionPlan(
        DocumentChange(document, decision_steps(document, resolution)), sorted(decided), skipped
    )


def _select(found: Mapping[str, Proposal], selection: SelectMany) -> list[str]:
    selected = [
        suggestion_id
        for suggestion_id, proposal in found.items()
        if selection.author in (None, proposal.parts[0].author)
        and selection.revision_id in (None, proposal.parts[0].revision_id)
    ]
    if not selected and selection != SelectMany():
        raise NotFound("No pending suggestion has that author or revision; list them to see who made each.")
    return selected


def _recommended_decisions(document: EditableDocument, selected: list[str]) -> dict[str, bool]:
    recommendations = {each: recommendation_on(document, each) for each in selected}
    if not any(recommendations.values()):
        raise NotFound("Nothing is recommended for that choice; accept or reject instead.")
    return {
        suggestion_id: each.decision == "accept" for suggestion_id, each in recommendations.items() if each
    }


def _conflicting(graph: DependencyGraph, wanted: dict[str, bool]) -> set[str]:
    """Returns the suggestions that one recommendation would accept and another would reject."""
    reached: dict[bool, set[str]] = {True: set(), False: set()}
    for suggestion_id, accepting in wanted.items():
        reached[accepting] |= graph.decided_with(suggestion_id, accept=accepting)
    return reached[True] & reached[False]


def _check_card(document: EditableDocument, graph: DependencyGraph, selection: SelectOne) -> None:
    if not document.suggestion_nodes(selection.id):
        raise NotFound("No pending suggestion has that id; list them again, as it may have been decided.")
    if selection.hash is not None and selection.hash != card_hash(document, graph, selection.id):
        raise Conflict("That suggestion has changed since it was shown; look at it again before deciding.")
