import pytest

from chambers_core.database import Database
from chambers_core.settings import ServiceSettings

NOTES = """
from alembic import op

revision, down_revision = "notes_1", None

def upgrade():
    op.execute("CREATE TABLE notes (text TEXT UNIQUE)")
"""


@pytest.fixture
def migrations(tmp_path):
    # Alembic's options treat spaces and percent signs as syntax.
    folder = tmp_path / "100% odd name"
    folder.mkdir()
    (folder / "notes_1.py").write_text(NOTES)
    return folder


@pytest.fixture
def url(tmp_path, either_database):
    settings = ServiceSettings(listen="127.0.0.1:0", data=tmp_path / "data", database=either_database)
    return settings.database_url("notes")


@pytest.fixture
def database(url, migrations):
    with Database(url, migrations) as database:
        yield database
