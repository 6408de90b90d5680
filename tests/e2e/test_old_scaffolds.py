"""What an earlier release wrote for `chambers adapter new` and `chambers agent new` still works."""

import subprocess
import sys
import tarfile
from pathlib import Path

import pytest


@pytest.mark.parametrize(("folder", "count"), [("timesheets_adapter", 2), ("agents/conflict_check", 2)])
def test_what_0_2_0_scaffolded_passes_its_tests_unchanged(folder, count, tmp_path):
    with tarfile.open(Path(__file__).with_name("scaffolded-0.2.0.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")

    done = subprocess.run(
        [sys.executable, "-m", "pytest", folder], cwd=tmp_path, capture_output=True, text=True
    )

    assert done.returncode == 0, done.stdout
    assert f"{count} passed" in done.stdout
