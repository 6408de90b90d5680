"""Runs a test's JavaScript against libs/web, in Node or in Chromium."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.node_packages import skip_unless_installed
from tests.support.web_stack import ROOT

WEB = ROOT / "libs/web"


def build(folder: Path) -> Path:
    """Build a copy of libs/web, so that no test uses a stale build, or one that is being rewritten."""
    skip_unless_installed(WEB)
    copy = folder / "libs/web"
    shutil.copytree(WEB, copy, ignore=shutil.ignore_patterns("node_modules", "dist", "generated"))
    shutil.copytree(ROOT / "protos", folder / "protos")
    (copy / "node_modules").symlink_to(WEB / "node_modules")
    subprocess.run(["npm", "run", "--silent", "build", "--", "--noCheck"], cwd=copy, check=True)
    for script in ("frontend.mjs", "globals.mjs"):
        shutil.copy(Path(__file__).with_name(script), copy)
    return copy


class Frontend:
    def __init__(self, package: Path, url: str, *, in_browser: bool = False) -> None:
        """With `in_browser`, Chromium opens the page at `url`."""
        chromium = shutil.which("chromium") if in_browser else ""
        if chromium is None:
            pytest.skip("Chromium is not installed")
        self._process = subprocess.Popen(
            ["node", package / "frontend.mjs", url, chromium],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, code: str, **values):
        """Run the body of an async function. `values`, and what it assigns to, are globals from then on."""
        return self._send({"code": code, "values": values})

    def reload(self) -> None:
        """Reload the page. Only the URL and the `values` passed so far survive."""
        self._send({"reload": True})

    def close(self) -> None:
        self._process.communicate()

    def _send(self, request: dict):
        print(json.dumps(request), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("result")
