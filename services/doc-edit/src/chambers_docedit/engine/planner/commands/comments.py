"""The `comment` and `respond` commands, which add a comment or a recommendation and change no text."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from chambers_docedit.engine.model.steps import COMMENTS, RECOMMENDATIONS, SetCommentMark, SetEntry
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import Command, NonBlankText, ShortText, TargetedCommand
from chambers_word.comments.model import COMMENTABLE_STORIES, INTERNAL, is_internal, next_comment_id
from chambers_word.document.indexed import MAX_QUOTE_LENGTH, thread_id_of
from chambers_word.document.proposals import recommendation_on, wording_hash
from chambers_word.document.text import normalise_spaces


class Comment(TargetedCommand):
    """Add a comment on the target, or reply to one. It may be on text that another command changes. The
    result has its comment_id."""

    type: Literal["comment"]
    text: Annotated[NonBlankText, Field(max_length=10_000)]
    """Plain text."""
    audience: Literal["internal", "external"] = "internal"
    """`internal` unless you say otherwise, and then no export shows it. The other side will read an
    `external` one, so it must give away no advice or fallback."""
    reply_to: ShortText | None = None
    """A comment's id, in place of a target."""

    @property
    def needs_target(self) -> bool:
        return self.reply_to is None

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if self.reply_to and (self.block_id or self.find):
            raise invalid("reply_to", "a reply belongs to its thread, so give no block_id or find")
        return self


def plan_comment(ctx: CommandContext, command: Comment) -> None:
    ctx.suggestion_id = None
    earlier = filter(None, (each.entry_id for each in ctx.batch.planned))
    new_id = next_comment_id([ctx.document.last_comment_id, *ctx.document.comments, *earlier])
    if command.reply_to:
        anchor = _anchor_to_thread(ctx, command, command.reply_to)
    else:
        anchor = _anchor_to_text(ctx, command, new_id)
    entry = {**_authorship(ctx), "text": command.text, "audience": command.audience, **anchor}
    ctx.steps.append(SetEntry(COMMENTS, new_id, entry))
    ctx.entry_id = ctx.details["comment_id"] = new_id
    note = "The comment is internal." if is_internal(entry) else "The other side will see the comment."
    ctx.notes.append(note)


def _anchor_to_text(ctx: CommandContext, command: Comment, new_id: str) -> dict[str, Any]:
    block, text, start, end = ctx.targets.match(command)
    ctx.block = block
    if start < end and block.type != "codeBlock":
        ctx.steps.append(SetCommentMark(block, start, end, new_id))
    if ctx.document.story_of(block).attrs["id"] not in COMMENTABLE_STORIES:
        ctx.notes.append("Word allows no comment here, so a file will have it at the start of the body.")
    quote = normalise_spaces(text.visible(start, end))[:MAX_QUOTE_LENGTH]
    return {"blockId": block.attrs.get("id", ""), "quote": quote}


def _anchor_to_thread(ctx: CommandContext, command: Comment, reply_to: str) -> dict[str, Any]:
    comments = ctx.document.comments
    if reply_to not in comments:
        raise invalid("reply_to", "no comment has this id; read the document again")
    thread = thread_id_of(comments, reply_to)
    if is_internal(comments[thread]) and command.audience != INTERNAL:
        raise invalid("audience", "that thread is internal; make a new comment for the other side")
    ctx.claim_step(SetEntry, COMMENTS, thread)
    return {"replyTo": thread}


class Respond(Command):
    """Recommend that the lawyer accept or reject someone else's suggestion, for the reason in `explanation`.
    It stays pending until they confirm. The other side never sees this. To counter, `edit` their text."""

    type: Literal["respond"]
    suggestion_id: ShortText
    decision: Literal["accept", "reject"]


def plan_respond(ctx: CommandContext, command: Respond) -> None:
    document, theirs = ctx.document, command.suggestion_id
    node, suggestion = ctx.get_suggestion(theirs)
    ctx.suggestion_id, ctx.block = None, next(node.blocks(), None)
    ctx.targets.check_in_section(node)
    if ctx.is_own(suggestion):
        raise invalid("suggestion_id", "that suggestion is your own; `refine` or `withdraw` it")
    ctx.claim_step(SetEntry, RECOMMENDATIONS, theirs)
    current = recommendation_on(document, theirs)
    if current and (current.decision, current.explanation) == (command.decision, command.explanation):
        return
    recommendation = {"decision": command.decision, "explanation": command.explanation}
    entry = {**_authorship(ctx), **recommendation, "hash": wording_hash(document, theirs)}
    ctx.steps.append(SetEntry(RECOMMENDATIONS, theirs, entry))
    ctx.entry_id = recommendation_id(theirs)
    ctx.notes.append(f"{theirs} stays pending until a lawyer confirms this.")


def recommendation_id(suggestion_id: str) -> str:
    return f"on-{suggestion_id}"


def link_group(members: list[CommandContext]) -> None:
    """Stores the ids of the whole group in each comment and recommendation that these commands make."""
    group = [each for ctx in members if (each := ctx.entry_id or ctx.suggestion_id)]
    for ctx in (each for each in members if each.entry_id):
        ctx.steps = [
            step._replace(entry={**step.entry, "group": group})
            if isinstance(step, SetEntry) and step.entry
            else step
            for step in ctx.steps
        ]


def _authorship(ctx: CommandContext) -> dict[str, Any]:
    return {"author": ctx.batch.author.name, "date": ctx.batch.date, "source": str(ctx.source)}
