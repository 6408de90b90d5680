"""Claude, through the `anthropic` SDK. It is slow to import, so nothing imports this module early."""

import asyncio
import time
from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass

import anthropic
import httpx2
from pydantic_core import to_json

from chambers_core.errors import Unavailable
from chambers_runtime.models.output_format import output_format
from chambers_runtime.models.protocol import DELTA_TEXT, Json, ModelRequest, RequestRefused, api_name
from chambers_runtime.models.sse import EventDecoder

# Room for thinking and a full batch of edits, and within the output limit of every current model.
MAX_OUTPUT_TOKENS = 32_000

# The SDK retries a failed request, but not one that fails after its stream has opened.
STREAM_RETRY_SECONDS = (0.5, 2.0)
PASSING_FAULTS = ("overloaded_error", "api_error")

# Passing a read on to a client costs much the same for one token as for ten. So a reply that has gone on for
# a while is read twenty times a second, which still looks smooth. Its first words never wait.
GATHER_AFTER_SECONDS = 0.25
GATHER_SECONDS = 0.05
TRICKLE_BYTES = 4096
"""After a longer read there may be more waiting, so the next is made at once."""

ADVICE = {
    "authentication_error": "did not accept the API key; check ANTHROPIC_API_KEY",
    "permission_error": "does not let this API key use the model; check the key's workspace",
    "billing_error": "refused the request for a billing reason; check the account's credit",
    "not_found_error": "does not know the model; check its name and ANTHROPIC_BASE_URL",
    "invalid_request_error": "refused the request; check the account's credit, or ask for less at a time",
    "request_too_large": "refused the request as too large; ask for less at a time",
    "rate_limit_error": "is limiting this API key's rate; try again in a minute",
    "overloaded_error": "is overloaded; try again in a minute",
}


class Anthropic:
    """One pool of connections to the API, which every run shares."""

    def __init__(self, api_key: str, base_url: str) -> None:
        self._client = anthropic.AsyncAnthropic(
            api_key=api_key,
            base_url=base_url,
            http_client=anthropic.DefaultAioHttpClient(),
            open_telemetry=False,
        )
        # Given only a path, the SDK would join and check the address again at every request.
        self._url = str(self._client.base_url.join("v1/messages"))

    def model(self, name: str) -> "Claude":
        return Claude(self._client, self._url, name)

    async def close(self) -> None:
        await self._client.close()


@dataclass(frozen=True)
class Claude:
    client: anthropic.AsyncAnthropic
    url: str
    name: str

    async def stream(self, request: ModelRequest) -> AsyncGenerator[Sequence[Json], None]:
        pauses = iter(STREAM_RETRY_SECONDS)
        has_spoken = False
        while True:
            fault = None
            async with aclosing(self._request(request)) as batches:
                async for events in batches:
                    has_spoken = has_spoken or any(event["type"] == "content_block_start" for event in events)
                    yield events
                    # An error is the last thing that a stream sends.
                    if events[-1]["type"] == "error":
                        fault = events[-1]["error"]["type"]
                        break
                else:
                    return
            # What the client has been shown cannot be taken back, so only a silent attempt is made again.
            pause = next(pauses, None)
            if has_spoken or fault not in PASSING_FAULTS or pause is None:
                raise _failure(fault)
            await asyncio.sleep(pause)

    async def _request(self, request: ModelRequest) -> AsyncGenerator[list[Json], None]:
        decoder = EventDecoder()
        try:
            # `messages.create` would walk and write out the whole history again.
            response = await self.client.post(
                self.url, content=self._body(request), cast_to=httpx2.Response, stream=True
            )
            assert isinstance(response, httpx2.Response)
            gather_from = time.monotonic() + GATHER_AFTER_SECONDS
            async with aclosing(response):
                async for received in response.aiter_bytes():
                    if events := decoder.decode(received):
                        yield events
                        if (
                            len(received) < TRICKLE_BYTES
                            and _ends_in_words(events)
                            and time.monotonic() > gather_from
                        ):
                            await asyncio.sleep(GATHER_SECONDS)
        # The API's own wording may quote the request, so neither it nor the exception is passed on.
        except anthropic.APIStatusError as error:
            raise _failure(error.type, error.error_code or f"HTTP {error.status_code}") from None
        except anthropic.APIConnectionError:
            raise Unavailable(
                f"The connection to the model at {self.client.base_url.host} failed; "
                "check the network and ANTHROPIC_BASE_URL, then try again."
            ) from None
        except ValueError:
            raise Unavailable(
                "The model's reply was not a Messages API stream; check ANTHROPIC_BASE_URL."
            ) from None

    def _body(self, request: ModelRequest) -> bytes:
        body: Json = {
            "model": api_name(self.name),
            "max_tokens": MAX_OUTPUT_TOKENS,
            "stream": True,
            # Two cache breakpoints: one that an agent's runs share, and one at the end of the history.
            "system": [{"type": "text", "text": request.system, "cache_control": {"type": "ephemeral"}}],
            "cache_control": {"type": "ephemeral"},
        }
        if request.tools:
            body["tools"] = request.tools
            if request.summarising:
                body["tool_choice"] = {"type": "none"}
        if request.output and (shape := output_format(request.output)):
            body["output_config"] = {"format": shape}
        return b'%s,"messages":[%s]}' % (to_json(body)[:-1], b",".join(request.messages))


def _ends_in_words(events: Sequence[Json]) -> bool:
    return events[-1]["type"] == "content_block_delta" and any(
        events[-1]["delta"].get(field) for field in DELTA_TEXT.values()
    )


def _failure(error_type: str | None, code: str = "in mid-reply") -> Unavailable:
    advice = ADVICE.get(error_type or "", "failed; try again in a minute")
    kind = RequestRefused if error_type in ("invalid_request_error", "request_too_large") else Unavailable
    return kind(f"The Anthropic API {advice} ({code}).")
