"""Real Tiptap editors on real Yjs, all in one Node process. `libs/web/test/peer.ts` is the other end."""

import json
import subprocess
from base64 import b64decode, b64encode
from collections.abc import Iterable
from pathlib import Path

from chambers_docedit.yjs.replica import Replica
from chambers_word.tree import BODY

WEB = Path(__file__).resolve().parents[2] / "libs" / "web"


class NodeProcess:
    def __init__(self, folder: Path) -> None:
        """Compiles the sources into `folder`, so that no test runs against a stale build."""
        subprocess.run([WEB / "node_modules/.bin/tsc", "--noCheck", "--outDir", folder], cwd=WEB, check=True)
        for name in ("node_modules", "package.json"):
            (folder / name).symlink_to(WEB / name)
        self._process = subprocess.Popen(
            ["node", folder / "test/peer.js"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def call(self, method: str, *args, tab: int | None = None):
        print(json.dumps({"tab": tab, "method": method, "args": args}), file=self._process.stdin, flush=True)
        reply = json.loads(self._process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def open(self, replica: Replica, kit: str = "chambers", stories: list[str] | None = None) -> "Tab":
        """With an editor for each of `stories`, or else for each story that holds anything."""
        stories = stories or [name for name, story in replica.document.stories.items() if story.children]
        return Tab(self, self.call("open", kit, stories, _encoded([replica.snapshot()])))

    def write(self, content: str | dict, kit: str = "chambers") -> "Tab":
        """A new document, from HTML or ProseMirror's JSON."""
        tab = Tab(self, self.call("open", kit, [BODY], []))
        tab.call("setContent", content)
        return tab

    def stop(self) -> None:
        self._process.communicate()


class Tab:
    def __init__(self, node: NodeProcess, number: int) -> None:
        self._node, self._number = node, number

    def call(self, method: str, *args):
        return self._node.call(method, *args, tab=self._number)

    def receive(self, updates: Iterable[bytes]) -> None:
        self.call("receive", _encoded(updates))

    def send(self) -> list[bytes]:
        return list(map(b64decode, self.call("send")))

    def copy(self) -> bytes:
        return b64decode(self.call("copy"))

    @property
    def blocks(self) -> list[tuple[str, str, str]]:
        """The id, text and hash of each."""
        return list(map(tuple, self.call("blocks")))


def _encoded(updates: Iterable[bytes]) -> list[str]:
    return [b64encode(update).decode() for update in updates]
