"""Takes an editor's update into a replica."""

from collections.abc import Iterator, Mapping
from weakref import WeakKeyDictionary

from pycrdt import merge_updates

from chambers_core.errors import Invalid, TooLarge
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.steps import TOMBSTONE, SetMarks
from chambers_docedit.yjs import conformity
from chambers_docedit.yjs.encoding import decode_state_vector, schema_error
from chambers_docedit.yjs.replica import Replica
from chambers_docedit.yjs.survey import Survey
from chambers_docedit.yjs.wire import vet
from chambers_word.document.proposals import disturbed_suggestions
from chambers_word.document.spans import with_offsets
from chambers_word.limits import MAX_BLOCKS, check_blocks
from chambers_word.tree import DEFINITIONS, Node
from chambers_word.writing.story_writer import check_writable

# In bytes sent and characters deleted: a pasted paragraph or two.
_SMALL = 5_000

_SURVEYS: WeakKeyDictionary[Replica, Survey] = WeakKeyDictionary()


def validate_push(replica: Replica, update: bytes) -> bool:
    """Refuse an update that could harm pycrdt, and change nothing. Says whether it is quick to take."""
    if replica not in _SURVEYS:
        _SURVEYS[replica] = Survey(replica)
    (survey := _SURVEYS[replica]).catch_up()
    stories = replica.document.stories.keys() - {DEFINITIONS}
    return len(update) + vet(update, decode_state_vector(replica.state_vector()), stories, survey) < _SMALL


def apply_push(replica: Replica, update: bytes) -> bytes:
    """Apply a vetted update, and return what it changed, if anything. If this fails, drop the replica."""
    books = replica.document.maps
    nodes_before = replica.document.node_count
    try:
        news, earlier = replica.receive(update)
        if replica.document.maps != books:
            raise schema_error("a change to the comments or recommendations")
        changed = conformity.check(replica.document, earlier)
        if replica.document.node_count > max(nodes_before, MAX_BLOCKS):
            # Past this it could be exported, but not opened again.
            check_blocks(sum(1 for _ in replica.document.blocks()))
        if any(replica.holds_bare_text(node) for node in changed if node.type != TOMBSTONE):
            raise schema_error("text that is in no paragraph")
        try:
            check_writable(changed, replica.document.definitions.new_definitions())
        except Invalid:
            raise schema_error("Word XML that is malformed") from None
    except (Invalid, TooLarge):
        raise
    except BaseException as error:
        # Attributes can hold any JSON, and a Rust panic is not an `Exception`.
        if isinstance(error, Exception) or type(error).__name__ == "PanicException":
            raise schema_error("something that cannot be read or saved") from None
        raise
    mending = DocumentChange(replica.document, _without_strays(earlier))
    # The update is kept as it came. If its origins are forged, only those bytes replay to the same text.
    return news and merge_updates(update, news, *([replica.apply(mending)] if mending else []))


def _without_strays(earlier: Mapping[Node, Node]) -> Iterator[SetMarks]:
    """Typing must not bring a suggestion back.

    Yjs stores a mark as two markers, one that turns it on and one that turns it off. Typing inside a
    suggestion adds a pair the other way round. If the suggestion is decided or withdrawn at that moment, its
    own pair goes and the typist's stays, so the mark is on from there to the end of the paragraph. Rejecting
    it would then delete the contract's own words.
    """
    known = {each for was in earlier.values() for span in was.spans for each in span.suggestions}
    for block in earlier:
        strays = disturbed_suggestions(block.spans) - known
        for at, span in with_offsets(block.spans):
            if not strays.isdisjoint(span.suggestions):
                kept = tuple(each for each in span.suggestions if each not in strays)
                yield SetMarks(block, at, (span._replace(suggestions=kept),))
