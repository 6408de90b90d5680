"""The file in the data folder through which a team adds its own adapter."""

from contextlib import suppress
from pathlib import Path

ADAPTERS_FILE = "adapters.toml"

_TEMPLATE = """\
# Your own adapters: a line for each namespace, with the address that serves it.
# The gateway takes up a change within about a second. If the file is wrong, the
# last good version stands, and vfs-gateway/log says why.
#
# timesheets = "127.0.0.1:7500"
"""


def ensure_adapters_file(data: Path) -> Path:
    """Its path. Once it is there, it is the user's, and is never rewritten."""
    with suppress(FileExistsError), (data / ADAPTERS_FILE).open("x") as file:
        file.write(_TEMPLATE)
    return data / ADAPTERS_FILE
