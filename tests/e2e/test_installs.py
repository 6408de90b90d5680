"""Runs the demo, installed outside the checkout with only the dependencies that the project declares."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.commands import BIN, Terminal
from tests.support.word_checks import revision_authors

ROOT = Path(__file__).resolve().parents[2]
UV = shutil.which("uv", path=BIN) or shutil.which("uv")

pytestmark = pytest.mark.skipif(not (UV and shutil.which("git")), reason="uv or git is not installed")


def run(*command: str | Path) -> None:
    subprocess.run(command, cwd=ROOT, check=True)


@pytest.fixture(scope="module")
def dependencies(tmp_path_factory):
    """The `bin` of an environment with the locked dependencies, which uv links from its cache."""
    folder = tmp_path_factory.mktemp("installed")
    run(UV, "venv", "--quiet", "--python", sys.executable, folder / "venv")
    run(UV, "export", "--quiet", "--frozen", "--no-dev", "--no-emit-project", "-o", folder / "locked.txt")
    run(UV, "pip", "install", "--quiet", "--python", folder / "venv", "pip")
    run(UV, "pip", "install", "--quiet", "--python", folder / "venv", "-r", folder / "locked.txt")
    return folder / "venv" / "bin"


def build_wheel(folder: Path) -> str:
    run(UV, "build", "--quiet", "--wheel", "--out-dir", folder)
    [wheel] = folder.glob("*.whl")
    return str(wheel)


def git_url(folder: Path) -> str:
    # Uses a new repository, so that uncommitted changes are tested too.
    run("git", "init", "--quiet", "--bare", folder)
    git = ("git", f"--git-dir={folder}", f"--work-tree={ROOT}", "-c", "user.name=t", "-c", "user.email=t@t")
    run(*git, "add", "--all")
    run(*git, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "--message", "Snapshot")
    return f"git+{folder.as_uri()}"


@pytest.mark.parametrize("source", [build_wheel, git_url])
def test_the_demo_runs_once_installed_with_pip(dependencies, source, tmp_path, api):
    run(UV, "pip", "uninstall", "--quiet", "--python", dependencies / "python", "chambers")
    run(dependencies / "pip", "install", "--quiet", source(tmp_path / "source"))

    done = Terminal(tmp_path, api, dependencies).run("demo", has_key=False)
    assert (done.returncode, done.stderr) == (0, "")
    assert "5 applied" in done.stdout
    assert revision_authors((tmp_path / "chambers-demo" / "redline.docx").read_bytes()) == {"Lawrence"}
