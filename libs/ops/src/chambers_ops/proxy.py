"""Runs Traefik as the grpc-web proxy in front of local services, and serves a built page behind it."""

import re
import subprocess
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.client import HTTPConnection
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from shutil import which

from chambers_core.addresses import reserve
from chambers_core.errors import Invalid, Unavailable
from chambers_ops.data_folder import Addresses
from chambers_ops.services import Service

_START_TIMEOUT_SECONDS = 60
# Like a service, Traefik stops when its standard input closes, so it stops even if its parent is killed.
_RUN_UNTIL_STDIN_CLOSES = 'exec 3<&0; (read -r _ <&3; kill $$) & exec "$0"'
_ORIGIN = re.compile(r"https?://([a-z0-9.-]+|\[[0-9a-f:]+\])(:\d+)?")


@dataclass(frozen=True)
class ProxyProcess:
    process: subprocess.Popen[bytes]
    log: Path

    def check_running(self) -> None:
        if self.process.poll() is not None:
            raise Unavailable(f"The proxy stopped; its log is {self.log}.")


@dataclass(frozen=True)
class Proxy:
    program: Path
    config: Path
    port: int
    origins: Sequence[str]

    @classmethod
    def prepare(cls, config: Path, port: int = 0, origins: Sequence[str] = ()) -> "Proxy":
        """Checks the settings and picks a port, so that a mistake is reported before any service starts."""
        program = which("traefik")
        if program is None:
            raise Unavailable(
                "Traefik is not installed; put version 3 on the PATH (`brew install traefik`, conda-forge's "
                "`traefik`, or a release from https://github.com/traefik/traefik/releases)."
            )
        if not (config / "routes.yml").is_file():
            raise Invalid(f"{config} has no routes.yml; set --config to the repository's deploy folder.")
        origins = [origin.lower().removesuffix("/") for origin in origins]
        for origin in origins:
            if not _ORIGIN.fullmatch(origin):
                raise Invalid(f"{origin} is not an origin; give one such as http://localhost:5173.")
        with reserve(f"127.0.0.1:{port}") as reserved:
            return cls(Path(program).absolute(), config.resolve(), reserved.getsockname()[1], origins)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    @contextmanager
    def run(self, data: Path, services: Addresses, page: str = "") -> Iterator[ProxyProcess]:
        """Starts Traefik, and yields once it has loaded its routes."""
        folder = data / "proxy"
        folder.mkdir(mode=0o700, exist_ok=True)
        with (
            (folder / "log").open("ab") as log,
            subprocess.Popen(
                ["/bin/sh", "-c", _RUN_UNTIL_STDIN_CLOSES, self.program],
                # An empty folder and no HOME, since a traefik.yml in either would override every setting.
                cwd=folder,
                env=self._environment(services, page),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
            ) as process,
        ):
            running = ProxyProcess(process, folder / "log")
            deadline = time.monotonic() + _START_TIMEOUT_SECONDS
            while not self._has_routes():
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

    def _has_routes(self) -> bool:
        preflight = {"Origin": self.url, "Access-Control-Request-Method": "POST"}
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=5)) as connection:
            try:
                connection.request("OPTIONS", "/chambers.vfs.v1.VfsService/List", headers=preflight)
                return connection.getresponse().status == HTTPStatus.OK
            except OSError:
                return False


@contextmanager
def serve_page(folder: Path) -> Iterator[str]:
    """Serves a folder's files on loopback, which Traefik cannot do itself, and yields the address."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_PageHandler, directory=str(folder))) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


class _PageHandler(SimpleHTTPRequestHandler):
    def list_directory(self, path: object) -> None:
        self.send_error(HTTPStatus.NOT_FOUND)

    def log_message(self, format: str, *args: object) -> None:
        """Logs nothing. The default prints a line to the terminal for each request."""
