"""Skips a test if one of the repository's TypeScript packages cannot be built."""

import shutil
from pathlib import Path

import pytest


def skip_unless_installed(package: Path) -> None:
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    if not (package / "node_modules").is_dir():
        pytest.skip(f"the packages of {package} are not installed: run `npm ci` there")
