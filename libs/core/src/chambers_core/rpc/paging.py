"""Reads every page of a paged call."""

from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Protocol, TypeVar


class _Paged(Protocol):
    @property
    def next_page_token(self) -> str: ...


P = TypeVar("P", bound=_Paged)


async def iterate_pages(fetch: Callable[[str], Awaitable[P]]) -> AsyncIterator[P]:
    """`fetch` takes a page token, which is empty for the first page."""
    yield (page := await fetch(""))
    while page.next_page_token:
        yield (page := await fetch(page.next_page_token))
