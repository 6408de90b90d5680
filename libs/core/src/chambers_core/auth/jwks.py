"""The signing keys that an identity provider publishes at a JWKS URL.

PyJWT parses the key set. Its `PyJWKClient` does not fit here: it makes every lookup wait behind a fetch,
drops expired keys during an outage, does not rate-limit failed fetches, and sends plain HTTP to `http_proxy`.
"""

import asyncio
import logging
import math
import time
from contextlib import suppress

import httpx
import jwt

from chambers_core.auth.keys import PublicKey
from chambers_core.errors import Unavailable

log = logging.getLogger(__name__)

REFRESH_SECONDS = 300.0
MAX_STALE_SECONDS = 24 * 3600.0
"""How long the last keys stay valid while the provider is down."""
COOLDOWN_SECONDS = 1.0
"""Anyone can send a token that names an unknown key, and that must not flood the provider."""
_TIMEOUT_SECONDS = 3

_KeysWithIds = list[tuple[str | None, PublicKey]]


class RemoteKeySet:
    def __init__(self, url: str) -> None:
        self._url = url
        self._keys: _KeysWithIds = []
        self._fetched_at = self._tried_at = -math.inf
        self._refresh_task: asyncio.Task[None] | None = None

    async def find(self, key_id: str | None) -> list[PublicKey]:
        """Return the keys that may have signed a token with this `kid`."""
        is_known = bool(self._cached(key_id))
        if not is_known or time.monotonic() - self._fetched_at > REFRESH_SECONDS:
            # Concurrent callers share one fetch. During an outage, a known key does not wait for it.
            if self._refresh_task is None or self._refresh_task.done():
                self._refresh_task = asyncio.create_task(self._refresh())
            if not (is_known and self._is_down):
                await asyncio.shield(self._refresh_task)
        if not (keys := self._cached(key_id)) and self._is_down:
            raise Unavailable("The identity provider's keys cannot be fetched; try again shortly.")
        return keys

    @property
    def _is_down(self) -> bool:
        return self._tried_at > self._fetched_at

    def _cached(self, key_id: str | None) -> list[PublicKey]:
        if time.monotonic() - self._fetched_at > MAX_STALE_SECONDS:
            return []
        return [key for name, key in self._keys if key_id in (name, None)]

    async def _refresh(self) -> None:
        await asyncio.sleep(max(0, self._tried_at + COOLDOWN_SECONDS - time.monotonic()))
        try:
            self._keys = await asyncio.wait_for(asyncio.to_thread(_fetch_keys, self._url), _TIMEOUT_SECONDS)
        except (httpx.HTTPError, TimeoutError, ValueError, LookupError, TypeError) as error:
            log.error("Cannot fetch the keys at %s (%s).", self._url, type(error).__name__)
            self._tried_at = time.monotonic()
        else:
            self._fetched_at = self._tried_at = time.monotonic()


def _fetch_keys(url: str) -> _KeysWithIds:
    # Plain HTTP is for loopback only, and must not be sent to a proxy.
    response = httpx.get(url, timeout=_TIMEOUT_SECONDS, trust_env=url.startswith("https:"))
    # Anything but a list of objects raises here, and so counts as an outage.
    published = [dict(each) for each in response.raise_for_status().json()["keys"]]
    keys: _KeysWithIds = []
    # A set with no usable key is not an outage: the provider has withdrawn the earlier ones.
    with suppress(jwt.PyJWKSetError):
        for jwk in jwt.PyJWKSet(published):
            # Providers also list encryption keys, and key types that Chambers does not support.
            if jwk.public_key_use in ("sig", None) and (key := PublicKey.if_supported(jwk.key)):
                keys.append((jwk.key_id, key))
    return keys
