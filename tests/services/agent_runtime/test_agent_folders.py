import os
import shutil
import subprocess
import sys

import pytest

from chambers_runtime.framework.registry import SHIPPED

FOLDERS = sorted(each.parent.name for each in SHIPPED.glob("*/agent.py"))


@pytest.mark.parametrize("deleted", FOLDERS)
def test_without_one_agents_folder_the_service_and_the_others_tests_work(deleted, tmp_path, pytestconfig):
    ignored = shutil.ignore_patterns(deleted)
    copy = shutil.copytree(SHIPPED.parent, tmp_path / "chambers_runtime", ignore=ignored)
    (tmp_path / "test_copy.py").write_text(
        "from chambers_runtime.framework.registry import SHIPPED\n"
        f"def test_it_is_the_copy(): assert str(SHIPPED) == {str(copy / 'agents')!r}"
    )
    path = os.pathsep.join([str(tmp_path), str(pytestconfig.rootpath)])

    ran = subprocess.run(
        [sys.executable, "-m", "pytest", "-v", "--import-mode=importlib"],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": path, "PYTEST_ADDOPTS": "", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )

    assert ran.returncode == 0, ran.stdout
    assert [each for each in FOLDERS if f"agents/{each}/tests/" not in ran.stdout] == [deleted]
