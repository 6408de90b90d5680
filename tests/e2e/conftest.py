import pytest

from tests.support.commands import Terminal


@pytest.fixture
def terminal(tmp_path, api):
    return Terminal(tmp_path, api)
