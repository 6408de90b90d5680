"""Options that several commands take."""

from pathlib import Path
from typing import Annotated

import typer

DEFAULT_DATA = Path(".chambers")

DataOption = Annotated[
    Path, typer.Option("--data", envvar="CHAMBERS_DATA", help="The folder of local keys and databases.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print one JSON value and nothing else.")]
