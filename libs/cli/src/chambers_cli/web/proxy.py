"""Traefik as a child process, in front of local services."""

import re
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from shutil import which

from chambers_cli.local.ports import Addresses
from chambers_cli.local.services import Service
from chambers_core.addresses import reserve
from chambers_core.errors import Invalid, Unavailable

_PATIENCE_SECONDS = 60
# Like a service, it stops when our pipe closes, so it cannot outlive us even if we are killed.
_UNTIL_INPUT_ENDS = 'exec 3<&0; (read -r _ <&3; kill $$) & exec "$0"'
_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?")


@dataclass(frozen=True)
class Proxy:
    """Checked when it is planned, so that a mistake shows before any service starts."""

    program: Path
    config: Path
    port: int
    origins: Sequence[str]

    @classmethod
    def plan(cls, config: Path, port: int = 0, origins: Sequence[str] = ()) -> "Proxy":
        program = which("traefik")
        if program is None:
            raise Unavailable(
                "Traefik is not installed; put version 3 on the PATH (`brew install traefik`, conda-forge's "
                "`traefik`, or a release from https://github.com/traefik/traefik/releases)."
            )
        if not (config / "routes.yml").is_file():
            raise Invalid(f"{config} has no routes.yml; give --config the repository's deploy folder.")
        origins = [origin.lower().removesuffix("/") for origin in origins]
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise Invalid(f"{origin} is not an origin; give one such as http://localhost:5173.")
        with reserve(f"127.0.0.1:{port}") as held:
            return cls(Path(program).absolute(), config.resolve(), held.getsockname()[1], origins)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @contextmanager
    def running(self, data: Path, services: Addresses, page: str = "") -> Iterator["RunningProxy"]:
        """Yield once its routes are loaded."""
        folder = data / "proxy"
        folder.mkdir(mode=0o700, exist_ok=True)
        with (
            (folder / "log").open("ab") as log,
            subprocess.Popen(
                ["/bin/sh", "-c", _UNTIL_INPUT_ENDS, self.program],
                # An empty folder and no HOME, since a traefik.yml in either would override every setting.
                cwd=folder,
                env=self._environment(services, page),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            ) as process,
        ):
            running = RunningProxy(process, folder / "log")
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not self._routes():
                running.check_running()
                if time.monotonic() > deadline:
                    raise Unavailable(f"The proxy did not become ready; its log is {running.log}.")
                time.sleep(0.05)
            yield running

    def _environment(self, services: Addresses, page: str) -> dict[str, str]:
        settings = re.findall(r"^(\w+)=(.*)$", (self.config / "traefik.env").read_text(), re.MULTILINE)
        return dict(settings) | {
            "TRAEFIK_PROVIDERS_FILE_FILENAME": str(self.config / "routes.yml"),
            "TRAEFIK_ENTRYPOINTS_WEB_ADDRESS": f"127.0.0.1:{self.port}",
            "CHAMBERS_RUNTIME": services[Service.RUNTIME],
            "CHAMBERS_GATEWAY": services[Service.GATEWAY],
            "CHAMBERS_DOC_EDIT": services[Service.DOC_EDIT],
            "CHAMBERS_ORIGINS": ",".join([self.url, f"http://localhost:{self.port}", *self.origins]),
            "CHAMBERS_PAGE": page,
        }

    def _routes(self) -> bool:
        preflight = {"Origin": self.url, "Access-Control-Request-Method": "POST"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
            try:
                connection.request("OPTIONS", "/chambers.vfs.v1.VfsService/List", headers=preflight)
                return connection.getresponse().status == HTTPStatus.OK
            except OSError:
                return False


@dataclass(frozen=True)
class RunningProxy:
    process: subprocess.Popen[bytes]
    log: Path

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise Unavailable(f"The proxy stopped; its log is {self.log}.")
