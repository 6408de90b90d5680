"""The commands that change what a document says."""

from typing import Literal, Self

from pydantic import model_validator

from chambers_docedit.engine.planner.results import invalid
from chambers_docedit.engine.planner.schema import (
    Command,
    MultiMatchCommand,
    NonBlankText,
    ShortText,
    TargetedCommand,
    Text,
)


class Edit(MultiMatchCommand):
    """Replace the target. Only the words that differ are marked, so a long `find` costs nothing. To answer
    the other side's insertion, edit its text."""

    type: Literal["edit"]
    replace: Text
    """Plain text, never Markdown: all that the target should say. \\n is a line break and \\t a tab."""


class Insert(TargetedCommand):
    """Add `text` inside a block, or `markdown` as new blocks."""

    type: Literal["insert"]
    position: Literal["before", "after"]
    text: Text | None = None
    """Plain text, put beside the match or at the block's start or end. Include the spaces that it needs."""
    markdown: NonBlankText | None = None
    """New paragraphs, headings, lists or tables, in the style and list level of the target. They are numbered
    for you, so type no label. A clause inserted after a clause goes after its sub-clauses. A list that
    follows a paragraph in your Markdown becomes its sub-clauses."""
    like_block_id: ShortText | None = None
    """With `markdown`: take this block's style and list level in place of the target's."""

    @model_validator(mode="after")
    def _has_one_content(self) -> Self:
        if (self.text is None) == (self.markdown is None):
            raise invalid("text", "give either text or markdown")
        if self.like_block_id and self.markdown is None:
            raise invalid("like_block_id", "it goes only with markdown")
        return self


class Delete(MultiMatchCommand):
    """Delete the match, or else the whole block or table. Sub-clauses go only if `through_block_id` takes
    them in."""

    type: Literal["delete"]
    through_block_id: ShortText | None = None
    """Delete whole blocks, from block_id on to this one. Table rows that lie wholly within go too."""

    @model_validator(mode="after")
    def _is_text_or_blocks(self) -> Self:
        if self.through_block_id and self.find:
            raise invalid("through_block_id", "it deletes whole blocks, so give block_id and no find")
        return self


class Refine(Command):
    """Change what one of your own pending suggestions proposes, where it changes one stretch of text. It
    keeps its id."""

    type: Literal["refine"]
    suggestion_id: ShortText
    replace: Text
    """Plain text, in place of the text that the suggestion now proposes, without the words around it."""


class Withdraw(Command):
    """Take back one of your own pending suggestions or comments, with the rest of its group. Send any command
    that takes its place in a later batch."""

    type: Literal["withdraw"]
    suggestion_id: ShortText
    """Or a comment's id, or the suggestion on which you take back a `respond`."""
