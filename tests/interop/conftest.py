import shutil

import pytest

from tests.interop.node import WEB, Node

pytest.register_assert_rewrite("tests.interop.agreement")


@pytest.fixture(scope="session")
def node_process(tmp_path_factory):
    if not shutil.which("node"):
        pytest.skip("Node is not installed")
    if not (WEB / "node_modules").is_dir():
        pytest.skip("the packages of libs/web are not installed: run `npm ci` there")
    node = Node(tmp_path_factory.mktemp("web"))
    yield node
    node.stop()


@pytest.fixture
def node(node_process):
    yield node_process
    node_process.call("closeTabs")
