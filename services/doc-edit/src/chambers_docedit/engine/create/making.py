"""All that is stored of a new document. Plain values in and out, so that a worker process can make it."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from chambers_docedit.engine.create.body import from_nothing, with_body
from chambers_docedit.engine.create.differences import Differences
from chambers_docedit.engine.create.filling import fill
from chambers_docedit.engine.create.precedent_copy import precedent_copy
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.request import Author, revision_date
from chambers_docedit.yjs.replica import Replica
from chambers_word.tree import SuggestionSource
from chambers_word.word_file import WordFile

_MOST_LEFT = 200
_LONGEST_NAME = 200


class Order(NamedTuple):
    markdown: str | None
    fields: Mapping[str, str]
    author: str
    source: SuggestionSource


class Made(NamedTuple):
    package: bytes
    update: bytes
    filled: dict[str, list[str]]
    explanations: list[str]
    left: dict[str, int]
    """How many of each placeholder are still to fill."""
    omitted: list[str]
    barely_visible: list[str]
    differences: Differences = Differences()


def copied(source: bytes, order: Order) -> Made:
    package, omitted, barely_visible, differences = precedent_copy(source)
    made = _made(with_body(package, order.markdown) if order.markdown else package, order)
    return made._replace(omitted=omitted, barely_visible=barely_visible, differences=differences)


def drafted(order: Order) -> Made:
    return _made(from_nothing(order.markdown or ""), order)


def _made(package: bytes, order: Order) -> Made:
    file = WordFile(package)
    document = EditableDocument(file.stories, file.definitions, file.comments)
    filling = fill(
        document, order.fields, Author(order.author, order.source, lambda _: False), revision_date()
    )
    document.apply(filling.change)
    counts = Counter(each.name[:_LONGEST_NAME] for each in filling.left)
    left = dict(list(counts.items())[:_MOST_LEFT])
    return Made(
        package, Replica.of(document).first_update, filling.filled, filling.explanations, left, [], []
    )
