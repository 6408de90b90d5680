"""A frontend for a test to drive: a Node process that runs each piece of JavaScript that it is given."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.web_stack import ROOT

WEB = ROOT / "libs/web"


def build(folder: Path) -> Path:
    """Build a copy of libs/web, so that no test meets a stale build, or one that is being rewritten."""
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    if not (WEB / "node_modules").is_dir():
        pytest.skip("the packages of libs/web are not installed: run `npm ci` there")
    copy = folder / "libs/web"
    shutil.copytree(WEB, copy, ignore=shutil.ignore_patterns("node_modules", "dist", "generated"))
    shutil.copytree(ROOT / "protos", folder / "protos")
    (copy / "node_modules").symlink_to(WEB / "node_modules")
    subprocess.run(["npm", "run", "--silent", "build", "--", "--noCheck"], cwd=copy, check=True)
    shutil.copy(Path(__file__).with_suffix(".mjs"), copy)
    return copy


class Frontend:
    def __init__(self, package: Path, url: str) -> None:
        self._process = subprocess.Popen(
            ["node", package / "frontend.mjs", url],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, code: str, **values):
        """Run the body of an async function. `values`, and whatever it assigns to, are globals from then on."""
        print(json.dumps({"code": code, "values": values}), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("result")

    def close(self) -> None:
        self._process.communicate()
