"""The `chambers` command as a person runs it, with no model but the stand-in."""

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
