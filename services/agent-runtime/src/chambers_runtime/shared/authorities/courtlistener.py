"""Case law from version 4 of CourtListener's search API."""

import asyncio
import html
import logging
import re

import httpx
from pydantic import BaseModel, Field, ValidationError

from chambers_runtime.shared.authorities.results import Source, Sources

# httpx logs each URL, and ours holds the query.
logging.getLogger("httpx").setLevel(logging.WARNING)

_TIMEOUT_SECONDS = 15
_REFUSALS = {
    400: "it could not parse the query; use plain words",
    401: "it refused the firm's token",
    403: "it refused the firm's token",
    429: "the firm's allowance is used up for now",
}


class _Opinion(BaseModel):
    id: int
    type: str | None = None
    snippet: str | None = None


class _Case(BaseModel):
    cluster_id: int
    absolute_url: str
    name: str = Field(alias="caseName")
    citation: list[str] | None = None
    court: str | None = None
    filed: str | None = Field(None, alias="dateFiled")
    opinions: list[_Opinion] = []


class _Results(BaseModel):
    results: list[_Case]


async def search(site: str, token: str, query: str, limit: int) -> Sources:
    """A failure is a notice, so that the firm's own results still arrive."""
    # Loading the certificates would hold up the event loop. No redirect is followed to another host.
    client = await asyncio.to_thread(httpx.AsyncClient, base_url=site, timeout=None)
    try:
        async with client, asyncio.timeout(_TIMEOUT_SECONDS):
            response = await client.get(
                "api/rest/v4/search/",
                params={"q": query, "type": "o", "highlight": "on"},
                headers={"Authorization": f"Token {token}"},
            )
        if (status := response.status_code) != 200:
            return _failed(_REFUSALS.get(status, f"it answered with status {status}"))
        cases = _Results.model_validate_json(response.content).results
    except (httpx.HTTPError, TimeoutError):
        return _failed("it did not answer")
    except ValidationError:
        return _failed("its answer could not be read")
    return Sources(sources=[_source(site, case, each) for case in cases for each in case.opinions][:limit])


def _source(site: str, case: _Case, opinion: _Opinion) -> Source:
    # The type tells a dissent from the court's own opinion.
    facts = (case.name, *(case.citation or ())[:1], case.court, case.filed, opinion.type)
    return Source(
        path=f"courtlistener://{case.cluster_id}/{opinion.id}",
        title=_unmarked(", ".join(filter(None, facts))),
        text=_unmarked(opinion.snippet or ""),
        url=f"{site.rstrip('/')}/{case.absolute_url.lstrip('/')}",
    )


def _unmarked(text: str) -> str:
    return html.unescape(re.sub("</?mark>", "", text)).strip()


def _failed(why: str) -> Sources:
    return Sources(notices=[f"CourtListener was not searched: {why}."])
