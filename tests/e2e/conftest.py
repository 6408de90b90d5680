import pytest

from tests.support.commands import Terminal
from tests.support.messages_api import MessagesApi


@pytest.fixture
def api():
    with MessagesApi() as api:
        yield api


@pytest.fixture
def terminal(tmp_path, api):
    return Terminal(tmp_path, api)
