"""`chambers demo`."""

from pathlib import Path
from typing import Annotated

import typer

from chambers_cli.local.api_key import has_api_key
from chambers_cli.options import JsonOption

SCRIPT = "chambers_cli.turn.demo_script:script"
SCRIPT_NOTICE = "ANTHROPIC_API_KEY is not set, so a scripted model stands in for Claude."
INSTRUCTION = (
    "We act for the Customer. Mark up the Supplier’s draft: 30 days to pay from receipt, price rises only "
    "once a year and capped at 3% on 90 days’ notice, a liability cap of 12 months’ charges, no one-way "
    "indemnity, and our data back on exit."
)


def demo(
    out: Annotated[Path, typer.Option(help="The folder for the two Word files.")] = Path("chambers-demo"),
    as_json: JsonOption = False,
) -> None:
    """Watch Lawrence redline a sample agreement. Uses Claude if ANTHROPIC_API_KEY is set."""
    from chambers_cli import sample
    from chambers_cli.files import write_output
    from chambers_cli.turn.assignment import Assignment, carry_out
    from chambers_cli.turn.report import Report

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
