"""The keys that an identity provider publishes at a URL."""

import asyncio
import logging
import math
import time
from contextlib import suppress
from typing import Any

import httpx
import jwt

from chambers_core.errors import Unavailable
from chambers_core.keys import PublicKey, public_key

log = logging.getLogger(__name__)

FRESH_SECONDS = 300.0
STALE_SECONDS = 24 * 3600.0
"""How long the last keys stand while the provider is down."""
APART_SECONDS = 1.0
"""Anyone can send a token that names an unknown key, and that must not flood the provider."""
_TIMEOUT_SECONDS = 3

_Named = list[tuple[str | None, PublicKey]]


class PublishedKeys:
    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: _Named = []
        self._fetched_at = self._tried_at = -math.inf
        self._fetching: asyncio.Task[None] | None = None

    async def named(self, key_id: str | None) -> list[PublicKey]:
        """The keys that may have signed a token with this `kid`."""
        if not self._matching(key_id):
            await asyncio.shield(self._fetch())
        elif time.monotonic() - self._fetched_at > FRESH_SECONDS:
            was_down, fetching = self._is_down, self._fetch()
            if not was_down:
                await asyncio.shield(fetching)
        if not (keys := self._matching(key_id)) and self._is_down:
            raise Unavailable("The identity provider's keys cannot be fetched; try again shortly.")
        return keys

    @property
    def _is_down(self) -> bool:
        return self._tried_at > self._fetched_at

    def _matching(self, key_id: str | None) -> list[PublicKey]:
        if time.monotonic() - self._fetched_at > STALE_SECONDS:
            return []
        return [key for name, key in self._keys if key_id in (name, None)]

    def _fetch(self) -> asyncio.Task[None]:
        """One for all who are waiting."""
        if self._fetching is None or self._fetching.done():
            self._fetching = asyncio.create_task(self._refresh())
        return self._fetching

    async def _refresh(self) -> None:
        await asyncio.sleep(max(0, self._tried_at + APART_SECONDS - time.monotonic()))
        try:
            self._keys = await asyncio.wait_for(asyncio.to_thread(_download, self._url), _TIMEOUT_SECONDS)
        except (httpx.HTTPError, TimeoutError, ValueError, LookupError, TypeError) as error:
            log.error("Cannot fetch the keys at %s (%s).", self._url, type(error).__name__)
            self._tried_at = time.monotonic()
        else:
            self._fetched_at = self._tried_at = time.monotonic()


def _download(url: str) -> _Named:
    # Plain HTTP is for loopback only, and must not be sent to a proxy.
    response = httpx.get(url, timeout=_TIMEOUT_SECONDS, trust_env=url.startswith("https:"))
    published: list[dict[str, Any]] = [dict(each) for each in response.raise_for_status().json()["keys"]]
    keys: _Named = []
    for each in published:
        # Providers also list keys for encryption, and of kinds that Chambers does not take.
        with suppress(jwt.PyJWTError, ValueError):
            if each.get("use", "sig") == "sig":
                keys.append((each.get("kid"), public_key(jwt.PyJWK(each).key)))
    return keys
