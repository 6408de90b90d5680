"""Reads and writes prompts and scores in Langfuse."""

from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass
from urllib.parse import quote

import httpx
from langfuse import Langfuse
from langfuse.api import AsyncLangfuseAPI, CreateTextPromptRequest, NotFoundError, ScoreDataType
from langfuse.api.core import ApiError, RequestOptions
from langfuse.api.scores import CreateScoreBatchResults, CreateScoreRequest

from chambers_core.errors import Invalid, Unauthenticated, Unavailable
from chambers_runtime.framework.langfuse.prompt import LangfusePrompt
from chambers_runtime.framework.langfuse.settings import LangfuseSettings
from chambers_runtime.framework.prompts import PromptText

_NO_RETRIES: RequestOptions = {"max_retries": 0}
_TIMEOUT_SECONDS = 10


@dataclass(frozen=True)
class LangfuseClient:
    """Uses the SDK's async API, since its `get_prompt` blocks a thread for as long as Langfuse hangs."""

    _api: AsyncLangfuseAPI

    async def fetch(self, prompt: LangfusePrompt) -> PromptText | None:
        """Returns None if Langfuse has no version with that label."""
        with _translate_errors():
            try:
                name = quote(prompt.name, safe="")
                found = await self._api.prompts.get(name, label=prompt.label, request_options=_NO_RETRIES)
            except NotFoundError:
                return None
        if not isinstance(found.prompt, str) or not found.prompt.strip():
            raise Invalid(f"In Langfuse, {prompt.name!r} is blank or a chat prompt; make it a text prompt.")
        return PromptText(found.prompt, prompt.name, found.version)

    async def publish(self, prompt: LangfusePrompt, text: str) -> int:
        """Creates a new version, moves the label to it, and returns its number."""
        request = CreateTextPromptRequest(name=prompt.name, prompt=text, labels=[prompt.label], config={})
        with _translate_errors():
            return int((await self._api.prompts.create(request=request, request_options=_NO_RETRIES)).version)

    async def score(self, run_id: str, verdicts: Mapping[str, bool], labels: Mapping[str, str]) -> None:
        """Puts a boolean score for each verdict on the run's trace."""
        scores = [
            CreateScoreRequest(
                trace_id=Langfuse.create_trace_id(seed=run_id),
                name=name,
                value=float(verdict),
                data_type=ScoreDataType.BOOLEAN,
                metadata=dict(labels),
            )
            for name, verdict in verdicts.items()
        ]
        with _translate_errors():
            response = await self._api.scores.create(request=scores, request_options=_NO_RETRIES)
        if isinstance(response, CreateScoreBatchResults) and response.rejected:
            raise Unavailable(f"Langfuse rejected {response.rejected} of the scores; check its log.")


@asynccontextmanager
async def open_langfuse_client(settings: LangfuseSettings) -> AsyncIterator[LangfuseClient]:
    # httpx does not follow redirects by default, so only the configured host is called.
    async with httpx.AsyncClient(timeout=_TIMEOUT_SECONDS) as client:
        api = AsyncLangfuseAPI(
            base_url=str(settings.langfuse_base_url).rstrip("/"),
            username=settings.langfuse_public_key,
            password=settings.langfuse_secret_key.get_secret_value().strip(),
            httpx_client=client,
        )
        yield LangfuseClient(api)


@contextmanager
def _translate_errors() -> Iterator[None]:
    try:
        yield
    except ApiError as error:
        if error.status_code in (401, 403):
            message = "Langfuse refused the keys; check LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY."
            raise Unauthenticated(message) from None
        raise Unavailable(f"Langfuse answered with status {error.status_code}; check its log.") from None
    except (httpx.HTTPError, ValueError):
        raise Unavailable(
            "Langfuse gave no usable answer; check LANGFUSE_BASE_URL, and that it is up."
        ) from None
