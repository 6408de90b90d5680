"""Makes a write safe to repeat, by storing its result under its `request_id` in the same transaction."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TypeVar

import sqlalchemy as sa
from pydantic import BaseModel

from chambers_core.errors import Conflict, Invalid, NotFound

R = TypeVar("R", bound=BaseModel)

KEPT_SECONDS = 30 * 24 * 3600

_LONGEST_ID = 200
_SCOPE = ("firm", "person", "op", "path", "request_id")

requests = sa.Table(
    "requests",
    sa.MetaData(),
    *(sa.Column(name, sa.Text, primary_key=True) for name in _SCOPE),
    sa.Column("digest", sa.Text, nullable=False),
    sa.Column("result", sa.Text, nullable=False),
    sa.Column("made_at", sa.Double, nullable=False),
    sa.Index("requests_by_age", "made_at"),
)

_FIND = sa.select(requests.c.digest, requests.c.result).where(
    *(requests.c[name] == sa.bindparam(name) for name in _SCOPE)
)
_ERASURE = {"person": "", "op": "erase", "request_id": "", "digest": "", "result": ""}
_ERASED = sa.select(requests.c.path).filter_by(
    firm=sa.bindparam("firm"), path=sa.bindparam("root"), person="", op="erase"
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

    @property
    def root(self) -> str:
        """`<namespace>://<scopeRef>`."""
        return "/".join(self.path.split("/")[:3])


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


def forget_old(connection: sa.Connection) -> None:
    connection.execute(requests.delete().where(requests.c.made_at < time.time() - KEPT_SECONDS))


def remember(connection: sa.Connection, key: RequestKey, result: BaseModel) -> None:
    stored = {"result": result.model_dump_json(by_alias=True), "made_at": time.time()}
    refuse_if_erased(connection, key.firm, [key.root])
    connection.execute(requests.insert(), vars(key) | stored)


def forget(connection: sa.Connection, firm: str, path: object) -> None:
    """Delete the results of writes at or under the path, and of the one that made it. They quote content.

    If it is a root, later writes under it are refused: one that was allowed earlier may be on its way.
    """
    # Not LIKE, which ignores case in SQLite.
    under = sa.func.substr(requests.c.path + "/", 1, len(f"{path}/")) == f"{path}/"
    naming = f'{{"path":{json.dumps(str(path), ensure_ascii=False)},'
    made = sa.func.substr(requests.c.result, 1, len(naming)) == naming
    connection.execute(requests.delete().where(requests.c.firm == firm, under | made))
    connection.execute(
        requests.insert(), _ERASURE | {"firm": firm, "path": str(path), "made_at": time.time()}
    )


def refuse_if_erased(connection: sa.Connection, firm: str, roots: Iterable[str]) -> None:
    if any(connection.scalar(_ERASED, {"firm": firm, "root": root}) for root in roots):
        raise NotFound("The matter has been erased, and nothing more can be kept in it; open a new one.")
