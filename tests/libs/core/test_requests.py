import asyncio
from dataclasses import replace
from itertools import count

import pytest
from pydantic import BaseModel

from chambers_core.errors import Conflict, Invalid, NotFound
from chambers_core.requests import RequestKey, once

KEY = RequestKey(firm="acme", person="alice", op="create", path="notes://m1", request_id="r", digest="d")


class Result(BaseModel):
    number: int


@pytest.fixture
def write(database):
    """Returns a new number each time that the work really runs."""
    numbers = count(1)

    async def write(key):
        return (await database.write(once, key, Result, lambda: Result(number=next(numbers)))).number

    return write


async def test_repeats_get_the_first_result(write):
    # On PostgreSQL they run together, and any of them may be the first to commit.
    results = await asyncio.gather(*(write(KEY) for _ in range(5)))

    assert results == [await write(KEY)] * 5


@pytest.mark.parametrize("field", ["firm", "person", "op", "path", "request_id"])
async def test_the_same_id_in_another_scope_is_another_request(write, field):
    assert [await write(KEY), await write(replace(KEY, **{field: "another"}))] == [1, 2]


async def test_a_repeat_with_another_body_is_refused(write):
    await write(KEY)

    with pytest.raises(Conflict, match="different request"):
        await write(replace(KEY, digest="another"))


async def test_a_write_that_failed_does_not_use_up_its_id(database, write):
    def fail():
        raise NotFound("No.")

    with pytest.raises(NotFound):
        await database.write(once, KEY, Result, fail)

    assert await write(KEY) == 1


@pytest.mark.parametrize("request_id", ["", "x" * 201, "a\0"], ids=["empty", "long", "control"])
def test_a_malformed_id_is_refused(request_id):
    with pytest.raises(Invalid, match="request_id"):
        replace(KEY, request_id=request_id)
