"""Whose name, and what date, go on a suggestion."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime

from chambers_core.errors import Invalid
from chambers_word.markup.fragments import NOT_XML
from chambers_word.tree import Source, Suggestion

_LONGEST_NAME = 255


def now() -> str:
    """As Word dates a revision."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def checked_name(author: str) -> str:
    if not author.strip() or len(author) > _LONGEST_NAME or NOT_XML.search(author):
        raise Invalid("The author's name is blank, too long or holds a control character; give a plain name.")
    return author


@dataclass(frozen=True)
class Author:
    name: str
    source: Source
    owns: Callable[[Suggestion], bool]
