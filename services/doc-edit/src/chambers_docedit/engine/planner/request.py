"""A batch of commands as a caller sends it, and what they are told of a malformed one."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any

from pydantic import Field
from pydantic.json_schema import SkipJsonSchema

from chambers_core.errors import Invalid
from chambers_core.validation import validate_model
from chambers_docedit.engine.planner.schema import ShortText, StrictModel
from chambers_word.markup.elements import ILLEGAL_XML_CHARS
from chambers_word.tree import Suggestion, SuggestionSource

MAX_EDIT_COMMANDS = 50


class EditRequest(StrictModel):
    content_version_id: ShortText | None = None
    """From your last read or edit. If the document has moved on, every command is `stale`."""
    section_node_id: ShortText | None = None
    """Confines the commands to this heading's section, this clause with its sub-clauses, or this table."""
    commands: Annotated[list[Any], Field(min_length=1, max_length=MAX_EDIT_COMMANDS)]
    """Each succeeds or fails by itself, and all see the document as it was before the batch."""
    dry_run: bool = False
    """Plan and report, and change nothing."""
    # The caller's identity comes from the ticket, and a model never decides whether it is tracked.
    personId: SkipJsonSchema[Any] = None
    direct_structure: SkipJsonSchema[bool] = False


def parse_request(given: Any) -> EditRequest:
    return validate_model(EditRequest, given, "edit request")


_LONGEST_NAME = 255


def revision_date() -> str:
    """As Word dates a revision."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def check_author_name(author: str) -> str:
    if not author.strip() or len(author) > _LONGEST_NAME or ILLEGAL_XML_CHARS.search(author):
        raise Invalid("The author's name is blank, too long or holds a control character; give a plain name.")
    return author


@dataclass(frozen=True)
class Author:
    name: str
    source: SuggestionSource
    owns: Callable[[Suggestion], bool]
