"""Makes a write safe to repeat, by storing its result under its `request_id` in the same transaction."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from chambers_core.errors import Conflict, Invalid

R = TypeVar("R", bound=BaseModel)

_LONGEST_ID = 200
_SCOPE = ("firm", "person", "op", "path", "request_id")

requests = sa.Table(
    "requests",
    sa.MetaData(),
    *(sa.Column(name, sa.Text, primary_key=True) for name in _SCOPE),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("result", sa.Text, nullable=False),
    sa.Column("made_at", sa.Double, nullable=False),
)

_FIND = sa.select(requests.c.digest, requests.c.result).where(
    *(requests.c[name] == sa.bindparam(name) for name in _SCOPE)
)


@dataclass(frozen=True)
class RequestKey:
    """One write. The id means nothing outside its firm, person, op and path, so nobody can use another's."""

    firm: str
    person: str
    op: str
    path: str
    request_id: str
    digest: str
    """Stands for everything else that was asked, so that a different request under the same id is noticed."""

    def __post_init__(self) -> None:
        if not (0 < len(self.request_id) <= _LONGEST_ID and self.request_id.isprintable()):
            raise Invalid(f"A write needs a request_id of 1 to {_LONGEST_ID} characters; send a fresh UUID.")


def once(connection: sa.Connection, key: RequestKey, result_type: type[R], work: Callable[[], R]) -> R:
    """Do the work, unless this request has been done: then give its first result."""
    if (result := recall(connection, key, result_type)) is None:
        result = work()
        remember(connection, key, result)
    return result


def recall(connection: sa.Connection, key: RequestKey, result_type: type[R]) -> R | None:
    """The first result of this request, if it has been done."""
    row = connection.execute(_FIND, vars(key)).first()
    if row is None:
        return None
    if row.digest != key.digest:
        raise Conflict("This request_id was used for a different request; send a fresh one.")
    return result_type.model_validate_json(row.result)


def remember(connection: sa.Connection, key: RequestKey, result: BaseModel) -> None:
    stored = {"result": result.model_dump_json(by_alias=True), "made_at": time.time()}
    connection.execute(requests.insert(), vars(key) | stored)
