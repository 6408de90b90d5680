"""`chambers demo`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.local.api_key import has_api_key
from chambers_cli.options import JsonOption
from chambers_ops.demo import INSTRUCTION, SCRIPT, SCRIPT_NOTICE


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the two Word files.")] = Path("chambers-demo"),
    as_json: JsonOption = False,
) -> None:
    """Watch Lawrence redline a sample agreement. Uses Claude if ANTHROPIC_API_KEY is set."""
    from chambers_cli.files import write_output
    from chambers_cli.turn.report import Report
    from chambers_cli.turns import Assignment, carry_out
    from chambers_ops.demo import sample

    out.mkdir(parents=True, exist_ok=True)
    report = Report(as_json=as_json)
    script = "" if has_api_key() else SCRIPT
    if script:
        report.note(SCRIPT_NOTICE)
    assignment = Assignment(sample.MATTER, sample.FILE_NAME, sample.agreement(), INSTRUCTION)
    outcome = carry_out(assignment, report, script=script)
    files = {"original": out / "original.docx", "redline": out / "redline.docx"}
    if outcome.redline is not None:
        write_output(files["original"], assignment.word_file)
        write_output(files["redline"], outcome.redline)
    report.conclude(outcome, files)
