import pytest

from tests.support.postgres import database_setting


@pytest.fixture
def database(request):
    """SQLite, unless the test is marked `on_both_databases`."""
    return database_setting(request) if hasattr(request, "param") else None
