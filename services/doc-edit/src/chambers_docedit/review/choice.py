"""A reviewer's choice of suggestions, and what deciding them comes to."""

from dataclasses import dataclass
from typing import NamedTuple

from chambers_core.errors import Conflict, NotFound
from chambers_docedit.model.change import Change
from chambers_docedit.model.document import Document
from chambers_docedit.review.cards import card_hash, proposals
from chambers_docedit.review.decision import steps_for
from chambers_docedit.review.layers import Layers
from chambers_docedit.review.verdict import Verdict


@dataclass(frozen=True)
class One:
    id: str
    hash: str | None
    """Of its card, as the reviewer saw it. Only a file, which cannot have changed, needs none."""


@dataclass(frozen=True)
class Many:
    """All suggestions, or those of one revision or author."""

    revision_id: str | None = None
    author: str | None = None


class Ruling(NamedTuple):
    change: Change
    decided: list[str]
    """Those chosen, with their groups and the suggestions layered with them."""
    skipped: list[str]
    """Those left pending because someone has typed in them, or in one that they go with."""


def rule(document: Document, choice: One | Many, *, accept: bool) -> Ruling:
    layers = Layers(document)
    skipped: list[str] = []
    if isinstance(choice, One):
        _check_shown(document, layers, choice)
        decided = layers.decided_with(choice.id, accept=accept)
    else:
        found = proposals(document, document.marked(*document.suggestion_ids))
        chosen = [
            suggestion_id
            for suggestion_id, proposal in found.items()
            if choice.author in (None, proposal.parts[0].author)
            and choice.revision_id in (None, proposal.parts[0].revision_id)
        ]
        if not chosen and choice != Many():
            raise NotFound(
                "No pending suggestion has that author or revision; list them to see who made each."
            )
        decided = set()
        for suggestion_id in chosen:
            together = (
                set() if suggestion_id in decided else layers.decided_with(suggestion_id, accept=accept)
            )
            if any(found[each].disturbed for each in together):
                skipped.append(suggestion_id)
            else:
                decided |= together
    return Ruling(Change(document, steps_for(document, Verdict(decided, accept))), sorted(decided), skipped)


def _check_shown(document: Document, layers: Layers, choice: One) -> None:
    if not document.marked(choice.id):
        raise NotFound("No pending suggestion has that id; list them again, as it may have been decided.")
    if choice.hash is not None and choice.hash != card_hash(document, layers, choice.id):
        raise Conflict("That suggestion has changed since it was shown; look at it again before deciding.")
