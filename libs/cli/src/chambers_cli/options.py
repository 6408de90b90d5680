"""Options that several commands take."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated

import typer

from chambers_core.errors import ChambersError

DEFAULT_DATA = Path(".chambers")

DataOption = Annotated[
    Path, typer.Option("--data", envvar="CHAMBERS_DATA", help="The folder of local keys and databases.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]


@contextmanager
def known_as(**options: str) -> Iterator[None]:
    """A refusal names a field of the request. The person at the terminal knows it by its option."""
    try:
        yield
    except ChambersError as error:
        fields = rf"`?\b({'|'.join(options)})\b`?"
        error.message = re.sub(fields, lambda field: options[field[1]], error.message)
        raise
