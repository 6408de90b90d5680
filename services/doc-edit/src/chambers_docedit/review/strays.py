"""Takes in what someone has typed, without letting it bring a suggestion back.

Yjs stores a mark as two markers, one that turns it on and one that turns it off. Typing inside a suggestion
adds a pair the other way round. If the suggestion is decided or withdrawn at that moment, its own pair goes
and the typist's stays, so the mark is on from there to the end of the paragraph. Rejecting it would then
delete the contract's own words.
"""

from collections.abc import Iterator

from chambers_docedit.model.change import Change
from chambers_docedit.model.replica import Replica
from chambers_docedit.model.spans import placed
from chambers_docedit.model.steps import Remark
from chambers_docedit.review.stretches import altered_in
from chambers_word.tree import Node, Suggestion


def take_typing(replica: Replica, update: bytes) -> bytes | None:
    """Apply an editor's update. Returns a further update, for every copy, if it needed mending."""
    earlier = replica.receive(update)
    known = {each for spans in earlier.values() for span in spans for each in span.suggestions}
    steps = [step for block in earlier for step in _unmarked(block, altered_in(block.spans) - known)]
    return replica.apply(Change(replica.document, steps)) if steps else None


def _unmarked(block: Node, strays: set[Suggestion]) -> Iterator[Remark]:
    for at, span in placed(block.spans):
        if not strays.isdisjoint(span.suggestions):
            kept = tuple(each for each in span.suggestions if each not in strays)
            yield Remark(block, at, (span._replace(suggestions=kept),))
