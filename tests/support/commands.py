"""The `chambers` command as a person runs it, with no model but the stand-in."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

from tests.support.messages_api import MessagesApi

BIN = Path(sys.executable).parent


@dataclass(frozen=True)
class Terminal:
    folder: Path
    api: MessagesApi
    bin: Path = BIN

    @property
    def temporary(self) -> Path:
        """Where the command keeps its own files."""
        (self.folder / ".tmp").mkdir(exist_ok=True)
        return self.folder / ".tmp"

    def environment(self, *, has_key: bool = True) -> dict[str, str]:
        return {
            **os.environ,
            **self.api.environment,
            **({} if has_key else {"ANTHROPIC_API_KEY": ""}),
            "PATH": f"{self.bin}{os.pathsep}{os.environ['PATH']}",
            "TMPDIR": str(self.temporary),
        }

    def start(self, *arguments: str | Path, has_key: bool = True) -> subprocess.Popen[str]:
        return subprocess.Popen(
            [self.bin / "chambers", *arguments],
            cwd=self.folder,
            env=self.environment(has_key=has_key),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def run(self, *arguments: str | Path, has_key: bool = True) -> subprocess.CompletedProcess[str]:
        process = self.start(*arguments, has_key=has_key)
        out, err = process.communicate()
        return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def environment_with_chambers() -> dict[str, str]:
    """For a shell that follows the manual."""
    return os.environ | {"PATH": f"{BIN}{os.pathsep}{os.environ['PATH']}"}


def run_chambers(folder: Path, token: str, *arguments: str, code: int = 0, env=None, **options):
    """It must exit with `code`. Gives what it printed if that is JSON, and otherwise the process."""
    options = {"input": "", "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
    environment = os.environ | {"CHAMBERS_TOKEN": token} | (env or {})
    done = subprocess.run([BIN / "chambers", *arguments], cwd=folder, env=environment, **options)
    assert done.returncode == code, done.stderr
    return json.loads(done.stdout) if "--json" in arguments and done.stdout else done
