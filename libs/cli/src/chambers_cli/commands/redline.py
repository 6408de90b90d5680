"""`chambers redline`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.connection import has_api_key
from chambers_cli.files import check_not_input, check_writable, convert_for_extension, read_input
from chambers_cli.options import JsonOption
from chambers_core.errors import Invalid

_MATTER = {"title": "Redline of one document", "market": "unspecified", "jurisdiction": "unspecified"}


def redline(
    file: Annotated[Path, typer.Argument(help="A Word file. It is not changed.")],
    instruction: Annotated[str, typer.Argument(help="What to change, and which party you act for.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write the redline.")],
    as_json: JsonOption = False,
) -> None:
    """Have Lawrence mark up your own Word file with tracked changes. Needs ANTHROPIC_API_KEY.

    Internal comments and explanations go in a second file beside the redline, for the firm only.
    """
    from chambers_cli.output.runs import RedlineFiles, RunPrinter
    from chambers_cli.turns import redline_file
    from chambers_word.opc.package import Package

    # Check everything possible now, before the services start and the model costs money.
    word_file = read_input(file)
    Package.open(word_file)
    convert_for_extension(out, word_file)
    check_not_input(out, file)
    check_writable(out)
    if not instruction.strip():
        raise Invalid("The instruction is blank; say what Lawrence should change.")
    if not has_api_key():
        raise Invalid(
            "Redlining needs a model; set ANTHROPIC_API_KEY, or try `chambers demo`, which needs none."
        )

    redline_file(file.name, word_file, instruction, _MATTER, RedlineFiles(out), RunPrinter(as_json=as_json))
