"""The request body of `create`, and the guidance that a model reads about it."""

from typing import Annotated, Self

from pydantic import AfterValidator, Field, model_validator

from chambers_docedit.engine.planner.schema import NonBlankText, ShortText, StrictModel, Text, field_error
from chambers_vfs.paths import Path

_MAX_FIELDS = 1000

CREATE_GUIDANCE = (
    "Makes a new Word document in documents://<matter>, and returns its path. To change one, use `edit`.\n"
    "- {title, markdown} drafts one from nothing. The title names the file and is not printed. A blank line "
    "separates paragraphs, and a single line end is a line break, as in an address. Headings, lists and "
    "tables become Word's own; nest a numbered list for (a) and (i).\n"
    "- {title, from_path, fields?, markdown?} copies a precedent, a Word upload or a document, with its "
    "tracked changes accepted and without its comments, hidden text or metadata. Its visible text stays, so "
    "read the copy for an earlier client's names. `fields` fills each {name} or [Name] as a tracked change "
    "of yours, which `refine` can change. Read the source for the names: an unknown key refuses the whole "
    "call. `markdown` takes the place of the paragraph {body}, as on a letterhead.\n"
    "Never copy the other side's redline in order to review it, since that accepts their changes: ask the "
    "lawyer to upload it to documents://<matter>.\n"
    "The reply's details have `content_version_id`, `filled` (suggestion ids by key), `placeholders_left`, "
    "`omitted` (what could not be copied safely) and `barely_visible` (what was copied but is easy to miss). "
    "Tell the lawyer of the last three, and pass on any `notice`, which says what was accepted and left out. "
    "Never invent a value."
)


def _collapse_whitespace(title: str) -> str:
    return " ".join(title.split())


class CreateRequest(StrictModel):
    title: Annotated[NonBlankText, Field(max_length=200), AfterValidator(_collapse_whitespace)]
    """What the document is listed as, and its file's name."""
    from_path: Path | None = None
    """The Word file or document to copy. Its tracked changes are accepted, and its comments dropped."""
    fields: Annotated[dict[ShortText, Text], Field(max_length=_MAX_FIELDS)] | None = None
    """With from_path: plain text for each placeholder, by its inner text without the brackets."""
    markdown: NonBlankText | None = None
    """The whole text or, with from_path, what replaces {body}."""

    @model_validator(mode="after")
    def _check_source(self) -> Self:
        if self.from_path is None and self.markdown is None:
            raise field_error("give markdown, from_path, or both")
        if self.from_path is None and self.fields is not None:
            raise field_error("fields goes only with from_path")
        return self
