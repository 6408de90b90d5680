"""`chambers redline`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.local.api_key import has_api_key
from chambers_cli.options import JsonOption
from chambers_core.errors import Invalid

MATTER = {"title": "Redline of one document", "market": "unspecified", "jurisdiction": "unspecified"}


def redline(
    file: Annotated[Path, typer.Argument(help="A Word file. It is left as it is.")],
    instruction: Annotated[str, typer.Argument(help="What to change, and for whom you act.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Where to write the redline.")],
    as_json: JsonOption = False,
) -> None:
    """Have Lawrence mark up your own Word file with tracked changes. Needs ANTHROPIC_API_KEY."""
    from chambers_cli.files import check_output, read_input, refuse_overwriting_input, write_output
    from chambers_cli.formats import as_named
    from chambers_cli.turn.report import Report
    from chambers_cli.turns import Assignment, carry_out
    from chambers_word.opc.package import Package

    # Whatever can be found wrong now is, before the services start and the model is paid.
    word_file = read_input(file)
    Package.open(word_file)
    as_named(out, word_file)
    refuse_overwriting_input(file, out)
    check_output(out)
    if not instruction.strip():
        raise Invalid("The instruction is blank; say what Lawrence is to change.")
    if not has_api_key():
        raise Invalid(
            "Redlining needs a model; set ANTHROPIC_API_KEY, or try `chambers demo`, which needs none."
        )

    report = Report(as_json=as_json)
    outcome = carry_out(Assignment(MATTER, file.name, word_file, instruction), report)
    if outcome.redline is not None:
        write_output(out, as_named(out, outcome.redline))
    report.conclude(outcome, {"redline": out})
