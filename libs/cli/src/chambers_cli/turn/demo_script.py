"""What the scripted model does in the demo.

It knows which terms to look for and what to propose instead. Their places, hashes and version come from
reading the document, and its closing words from the results of its edit.
"""

import json
import re
from dataclasses import dataclass
from typing import Any

from chambers_runtime import Call, Step, Steps


@dataclass(frozen=True)
class Position:
    """One change that the customer wants."""

    cue: str
    """Words by which to know the clause."""
    command: dict[str, Any]
    explanation: str


@dataclass(frozen=True)
class Block:
    id: str
    label: str
    hash: str
    text: str


POSITIONS = [
    Position(
        "shall pay each invoice",
        {
            "type": "edit",
            "find": "within 14 days of the date of the invoice",
            "replace": "within 30 days of receipt of the invoice",
        },
        "Gives the Customer 30 days to pay, counted from receipt.",
    ),
    Position(
        "may increase the Charges",
        {
            "type": "edit",
            "find": "at any time by giving the Customer 30 days’",
            "replace": "once a year, by no more than 3%, by giving the Customer 90 days’",
        },
        "Limits price rises, since the Customer is bound for the Initial Term.",
    ),
    Position(
        "total liability",
        {"type": "edit", "find": "paid in the three months", "replace": "paid or payable in the 12 months"},
        "Raises the Supplier’s liability cap to a year’s Charges.",
    ),
    Position(
        "shall indemnify the Supplier",
        {"type": "delete"},
        "Removes an uncapped indemnity that runs only one way.",
    ),
    Position(
        "may delete the Customer Data",
        {
            "type": "insert",
            "position": "after",
            "markdown": "Before it deletes the Customer Data, the Supplier shall give the Customer a "
            "complete copy in a commonly used format, free of charge.",
        },
        "Adds a clause so that the Customer gets its data back on exit.",
    ),
]


def script(message: str) -> Steps:
    paths = re.findall(r"documents://\S+", message)
    if not paths:
        yield Step("Open the sample agreement and ask again: my script is for marking that up.")
        return
    path = paths[0]
    [page] = yield Step("I’ll read the draft first.", Call("read", path=path, options={"view": "map"}))
    if page.failed:
        yield Step(f"I could not read the draft. {page.text}")
        return

    blocks = _blocks(page.text)
    found = [(position, block) for position in POSITIONS if (block := _clause(position, blocks))]
    missing = [f"- I found no clause that says “{p.cue}”." for p in POSITIONS if not _clause(p, blocks)]
    if not found:
        yield Step("\n".join(["I have proposed nothing.", "", *missing]))
        return

    request = {
        "content_version_id": re.findall(r"^content_version_id: (\S+)", page.text, re.MULTILINE)[0],
        "commands": [_command(position, block) for position, block in found],
    }
    labels = ", ".join(block.label for _, block in found)
    [answer] = yield Step(f"The clauses that matter are {labels}.", Call("edit", path=path, body=request))
    if answer.failed:
        yield Step(f"I could not propose the changes. {answer.text}")
        return

    results = json.loads(answer.text)["results"]
    applied = sum(result["status"] == "applied" for result in results)
    lines = [_account(path, *target, result) for target, result in zip(found, results, strict=True)]
    heading = f"I have proposed {applied} of the {len(POSITIONS)} changes, for you to accept or reject."
    yield Step("\n".join([heading, "", *lines, *missing]))


def _blocks(block_map: str) -> list[Block]:
    rows = (line.split(" | ", 4) for line in block_map.splitlines())
    return [Block(row[0], row[2].strip(), row[3], row[4]) for row in rows if len(row) == 5]


def _clause(position: Position, blocks: list[Block]) -> Block | None:
    return next((block for block in blocks if position.cue in block.text), None)


def _command(position: Position, block: Block) -> dict[str, Any]:
    target = {"block_id": block.id, "expected_block_hash": block.hash}
    return {**position.command, **target, "explanation": position.explanation}


def _account(path: str, position: Position, block: Block, result: dict[str, Any]) -> str:
    if result["status"] == "applied":
        return f"- Clause {block.label}: {position.explanation} ❬{path}#{block.id}|{position.cue}❭"
    return f"- Clause {block.label} is unchanged. {result.get('message') or ''}".strip()
