import pytest

from tests.interop.node import WEB, NodeProcess
from tests.support.node_packages import skip_unless_installed


@pytest.fixture(scope="session")
def node_process(tmp_path_factory):
    skip_unless_installed(WEB)
    node = NodeProcess(tmp_path_factory.mktemp("web"))
    yield node
    node.stop()


@pytest.fixture
def node(node_process):
    yield node_process
    node_process.call("closeTabs")
