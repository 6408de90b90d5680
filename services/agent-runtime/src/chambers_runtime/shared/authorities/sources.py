"""The sources that an operator has set up, searched together."""

import asyncio
from concurrent.futures.process import BrokenProcessPool

from pydantic import DirectoryPath, Field, HttpUrl, SecretStr

from chambers_core.concurrency.processes import ProcessPool
from chambers_core.settings import ServiceSettings
from chambers_runtime.shared.authorities.results import NONE_LOADED, Sources


class AuthoritySettings(ServiceSettings):
    authorities: DirectoryPath | None = None
    """Holds a folder for each firm, named by its id, of the judgments and statutes that it has loaded."""
    courtlistener_tokens: dict[str, SecretStr] = Field(default_factory=dict)
    """By firm. A query can disclose a client's facts, so each firm chooses for itself whether to send any."""
    courtlistener_url: HttpUrl = HttpUrl("https://www.courtlistener.com")


class Authorities:
    def __init__(self, settings: AuthoritySettings) -> None:
        self._settings = settings
        # One process, so that an index has one writer. It starts at the first search.
        self._indexer = ProcessPool(1)

    async def search(self, firm: str, query: str, limit: int) -> Sources:
        """Up to `limit` from each source, the firm's own first."""
        own, public = await asyncio.gather(self._own(firm, query, limit), self._public(firm, query, limit))
        return Sources(sources=own.sources + public.sources, notices=own.notices + public.notices)

    def close(self) -> None:
        self._indexer.close()

    async def _own(self, firm: str, query: str, limit: int) -> Sources:
        if (root := self._settings.authorities) is None:
            return NONE_LOADED
        # This and the client below are imported late, since most runtimes never search.
        from chambers_runtime.shared.authorities.folder import search

        try:
            return await self._indexer.run(
                search, root, self._settings.data / "search-index", firm, query, limit
            )
        except (OSError, BrokenProcessPool):
            return Sources(notices=["The firm's authorities could not be read, so they were not searched."])

    async def _public(self, firm: str, query: str, limit: int) -> Sources:
        if (token := self._settings.courtlistener_tokens.get(firm)) is None:
            return Sources()
        from chambers_runtime.shared.authorities.courtlistener import search

        return await search(
            str(self._settings.courtlistener_url), token.get_secret_value().strip(), query, limit
        )
