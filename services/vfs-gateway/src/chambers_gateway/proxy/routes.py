"""Maps namespaces to adapter addresses, from the settings and from a file that may change."""

import asyncio
import logging
import tomllib
from collections.abc import AsyncIterator, Mapping
from pathlib import Path

from chambers_core import addresses
from chambers_core.errors import Invalid
from chambers_vfs.paths import check_namespace_name

log = logging.getLogger(__name__)

POLL_SECONDS = 0.5

Routes = Mapping[str, str]
"""Each namespace's address."""


class RouteFile:
    """A TOML file of lines such as `timesheets = "127.0.0.1:7500"`, which add to the fixed routes."""

    def __init__(self, fixed: Routes, file: Path | None) -> None:
        self._fixed = fixed
        self._file = file

    def read(self) -> Routes:
        if self._file is None:
            return self._fixed
        try:
            added = tomllib.loads(self._file.read_text("utf-8-sig"))
            for name, address in added.items():
                self._check(name, address)
        except OSError as error:
            raise Invalid(f"Cannot read {self._file} ({error.strerror}); put it back.") from None
        except ValueError as error:
            raise Invalid(f"{self._file} is not TOML in UTF-8 ({error}); fix it.") from None
        except Invalid as error:
            raise Invalid(f"In {self._file}, {error.message}") from None
        return {**self._fixed, **added}

    async def watch(self, applied: Routes) -> AsyncIterator[Routes]:
        """Yield each new valid version. An invalid one is logged and ignored."""
        previous: Routes | str = applied
        while self._file:
            await asyncio.sleep(POLL_SECONDS)
            try:
                current: Routes | str = await asyncio.to_thread(self.read)
            except Invalid as error:
                current = error.message
                if current != previous:
                    log.error("%s Until then the last good version stays in use.", current)
            # It must be read twice in a row, since an editor empties a file before it writes it.
            if not isinstance(current, str) and current == previous and current != applied:
                applied = current
                yield applied
            previous = current

    def _check(self, name: str, address: object) -> None:
        check_namespace_name(name)
        if name in self._fixed:
            raise Invalid(f"{name} is another adapter's namespace; choose another name.")
        if not isinstance(address, str):
            raise Invalid(f'{name} has no address; write the line as {name} = "host:port".')
        addresses.split(address)
