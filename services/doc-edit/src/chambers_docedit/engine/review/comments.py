"""What a reviewer may do with anyone's comments: resolve a thread, reopen it, or delete."""

from collections.abc import Set
from enum import StrEnum

from chambers_core.errors import Conflict, Invalid, NotFound
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import COMMENTS, SetEntry
from chambers_docedit.engine.review.margin import erasing
from chambers_word.document.threads import thread_of
from chambers_word.tree import merge_attrs


class CommentAction(StrEnum):
    """As the history has it."""

    RESOLVE = "resolve"
    REOPEN = "reopen"
    DELETE = "delete-comment"


def rule_on_comments(document: EditableDocument, action: CommentAction, ids: Set[str]) -> DocumentChange:
    """`ids` are the comments that the reviewer saw, so that no reply is closed or lost unread."""
    comments = document.comments
    if not ids <= comments.keys():
        raise NotFound("That comment is not there; look again, as it may have been deleted.")
    if any(thread_of(comments, key) in ids for key in comments.keys() - ids):
        raise Conflict("That thread has a new reply; read it before you decide.")
    if action is CommentAction.DELETE:
        return DocumentChange(document, erasing(document, ids))
    if any(thread_of(comments, key) not in ids for key in ids):
        raise Invalid("Only a whole thread is resolved or reopened; give all of its comments.")
    entries = {
        key: merge_attrs(comments[key], {"resolved": action is CommentAction.RESOLVE or None}) for key in ids
    }
    return DocumentChange(
        document, (SetEntry(COMMENTS, key, each) for key, each in entries.items() if each != comments[key])
    )
