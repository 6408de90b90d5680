"""Searches all the sources of authorities that an operator has set up."""

import asyncio
from concurrent.futures.process import BrokenProcessPool

from pydantic import DirectoryPath, Field, HttpUrl, SecretStr

from chambers_core.concurrency.processes import ProcessPool
from chambers_core.settings import ServiceSettings
from chambers_runtime.shared.authorities.excerpts import NONE_LOADED, SearchResults


class AuthoritySettings(ServiceSettings):
    authorities: DirectoryPath | None = None
    """Has one folder of judgments and statutes for each firm, named by the firm's id."""
    courtlistener_tokens: dict[str, SecretStr] = Field(default_factory=dict)
    """By firm. A query can disclose a client's facts, so each firm chooses for itself whether to send any."""
    courtlistener_url: HttpUrl = HttpUrl("https://www.courtlistener.com")


class Authorities:
    def __init__(self, settings: AuthoritySettings) -> None:
        self._settings = settings
        # One process, so that an index has one writer. It starts at the first search.
        self._indexer = ProcessPool(1)

    async def search(self, firm: str, query: str, limit: int) -> SearchResults:
        """Returns up to `limit` excerpts from each source, with the firm's own first."""
        own, public = await asyncio.gather(
            self._search_folder(firm, query, limit), self._search_courtlistener(firm, query, limit)
        )
        return SearchResults(own.excerpts + public.excerpts, own.notices + public.notices)

    def close(self) -> None:
        self._indexer.close()

    async def _search_folder(self, firm: str, query: str, limit: int) -> SearchResults:
        if (root := self._settings.authorities) is None:
            return NONE_LOADED
        # This and the client below are imported late, since most runtimes never search.
        from chambers_runtime.shared.authorities.folder import search

        cache = self._settings.data / "search-index"
        try:
            return await self._indexer.run(search, root, cache, firm, query, limit)
        except (OSError, BrokenProcessPool):
            notice = "The firm's authorities could not be read, so they were not searched."
            return SearchResults(notices=[notice])

    async def _search_courtlistener(self, firm: str, query: str, limit: int) -> SearchResults:
        if (token := self._settings.courtlistener_tokens.get(firm)) is None:
            return SearchResults()
        from chambers_runtime.shared.authorities.courtlistener import search

        site = str(self._settings.courtlistener_url)
        return await search(site, token.get_secret_value().strip(), query, limit)
