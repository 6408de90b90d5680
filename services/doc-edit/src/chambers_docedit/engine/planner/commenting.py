"""`comment` and `respond`, which write in the margin and leave the text as it is."""

from typing import Any

from chambers_docedit.engine.model.steps import COMMENTS, RECOMMENDATIONS, SetCommentMark, SetEntry
from chambers_docedit.engine.planner.commands.margin import Comment, Respond
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_word.comments.anchors import COMMENTABLE_STORIES
from chambers_word.comments.model import INTERNAL, is_internal, next_comment_id
from chambers_word.document.proposals import recommendation_on, wording_hash
from chambers_word.document.text import normalise_spaces
from chambers_word.document.threads import MAX_QUOTE_LENGTH, thread_id_of


def comment(draft: CommandContext, command: Comment) -> None:
    draft.suggestion_id = None
    earlier = filter(None, (each.entry_id for each in draft.batch.planned))
    new_id = next_comment_id([draft.document.last_comment_id, *draft.document.comments, *earlier])
    place = (
        _in_thread(draft, command, command.reply_to) if command.reply_to else _on_text(draft, command, new_id)
    )
    entry = {**_signature(draft), "text": command.text, "audience": command.audience, **place}
    draft.steps.append(SetEntry(COMMENTS, new_id, entry))
    draft.entry_id = draft.carried["comment_id"] = new_id
    draft.notes.append(
        "The comment is internal." if is_internal(entry) else "The other side will see the comment."
    )


def respond(draft: CommandContext, command: Respond) -> None:
    document, theirs = draft.document, command.suggestion_id
    node, suggestion = draft.suggestion_named(theirs)
    draft.suggestion_id, draft.block = None, next(node.blocks(), None)
    draft.targets.confine(node)
    if draft.is_own(suggestion):
        raise invalid("suggestion_id", "that suggestion is your own; `refine` or `withdraw` it")
    draft.claim_once(SetEntry, RECOMMENDATIONS, theirs)
    standing = recommendation_on(document, theirs)
    if standing and (standing.decision, standing.explanation) == (command.decision, command.explanation):
        return
    advice = {"decision": command.decision, "explanation": command.explanation}
    entry = {**_signature(draft), **advice, "hash": wording_hash(document, theirs)}
    draft.steps.append(SetEntry(RECOMMENDATIONS, theirs, entry))
    draft.entry_id = recommendation_id(theirs)
    draft.notes.append(f"{theirs} stays pending until a lawyer confirms this.")


def recommendation_id(suggestion_id: str) -> str:
    return f"on-{suggestion_id}"


def link_group(members: list[CommandContext]) -> None:
    """Tell each entry that these commands make what else was made with it."""
    group = [each for draft in members if (each := draft.entry_id or draft.suggestion_id)]
    for draft in (each for each in members if each.entry_id):
        draft.steps = [
            step._replace(entry={**step.entry, "group": group})
            if isinstance(step, SetEntry) and step.entry
            else step
            for step in draft.steps
        ]


def _signature(draft: CommandContext) -> dict[str, Any]:
    return {"author": draft.batch.author.name, "date": draft.batch.date, "source": str(draft.source)}


def _on_text(draft: CommandContext, command: Comment, new_id: str) -> dict[str, Any]:
    block, wording, start, end = draft.targets.match(command)
    draft.block = block
    if start < end and block.type != "codeBlock":
        draft.steps.append(SetCommentMark(block, start, end, new_id))
    if draft.document.story_of(block).attrs["id"] not in COMMENTABLE_STORIES:
        draft.notes.append("Word allows no comment here, so a file will have it at the start of the body.")
    return {
        "blockId": block.attrs.get("id", ""),
        "quote": normalise_spaces(wording.visible(start, end))[:MAX_QUOTE_LENGTH],
    }


def _in_thread(draft: CommandContext, command: Comment, reply_to: str) -> dict[str, Any]:
    comments = draft.document.comments
    if reply_to not in comments:
        raise invalid("reply_to", "no comment has this id; read the document again")
    thread = thread_id_of(comments, reply_to)
    if is_internal(comments[thread]) and command.audience != INTERNAL:
        raise invalid("audience", "that thread is internal; make a new comment for the other side")
    draft.claim_once(SetEntry, COMMENTS, thread)
    return {"replyTo": thread}
