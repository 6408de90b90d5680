"""The text and the passages that a read of a record gives."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from chambers_core.passages import AuthorKind, Passage, PassageSpan
from chambers_readers.text import text_passage


def to_json(value: object) -> str:
    return json.dumps(value, ensure_ascii=False)


def field_passages(fields: object) -> Iterator[Passage]:
    """One passage for each value, unescaped, so that a quote never runs from one field into the next."""
    for value in leaf_values(fields):
        if value is not None:
            yield text_passage(value if isinstance(value, str) else to_json(value))


def leaf_values(value: object) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaf_values(each)
    else:
        yield value


def with_writer(passages: Iterable[Passage], name: str, kind: str) -> list[Passage]:
    """Makes the writer the author of every span. With no name, the spans keep their own authors."""
    if not name:
        return list(passages)
    author = (name, AuthorKind(kind))
    return [
        passage._replace(spans=tuple([PassageSpan(span.text, span.state, *author) for span in passage.spans]))
        for passage in passages
    ]
