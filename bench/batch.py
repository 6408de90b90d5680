"""Times fifty commands on an open Yjs replica, compared with Node using yjs and y-prosemirror.

`Document` has no Yjs form, so only this benchmark calls the planner and the replica, as doc-edit does.
"""

import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from bench.harness.contracts import EDITS, SIZES, contract, new_words, old_words
from bench.harness.processes import PEERS, ROOT
from bench.harness.timing import Timings, print_table
from chambers_docedit import CommandResult, Document
from chambers_docedit.engine.model.document import open_file
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, parse_request, revision_date
from chambers_docedit.engine.review.decision import SelectMany, plan_decision
from chambers_docedit.yjs.replica import Replica
from chambers_word.tree import SuggestionSource
from chambers_word.word_file import WordFile

WARM_UPS = 10
"""Node compiles its busiest functions during these."""
ROUNDS = 21

_LAWRENCE = Author("Lawrence", SuggestionSource.AGENT, lambda suggestion: not suggestion.imported)


def main() -> None:
    sides = {size: measure(size) for size in SIZES}
    print_table(
        "50 commands on an open document, beside Node",
        ["Paragraphs", "Elapsed, ms", "Node's", "Ratio", "CPU, ms", "Node's"],
        [
            (size, ours.wall, node.wall, node.wall / ours.wall, ours.cpu, node.cpu)
            for size, (ours, node) in sides.items()
        ],
    )


def measure(size: int) -> tuple[Timings, Timings]:
    """The two sides take turns. Each takes back its last batch, untimed, before it makes the next."""
    data = contract(size)
    replica, commands = Replica.from_document(open_file(data)[1]), build_commands(data)
    with tempfile.TemporaryDirectory() as folder:
        source, edits, out = (Path(folder, name) for name in ("in", "edits", "out"))
        source.write_bytes(replica.snapshot())
        edits.write_text(json.dumps(commands))
        script = (PEERS / "prosemirror_batch.mjs").read_text()
        with subprocess.Popen(
            [
                "node",
                "--max-old-space-size=8192",
                "--input-type=module",
                "--eval",
                script,
                source,
                edits,
                out,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
            cwd=ROOT / "libs" / "web",
        ) as node:
            assert node.stdin
            assert node.stdout
            for rounds in (WARM_UPS, ROUNDS):
                ours, theirs = Timings(), Timings()
                for _ in range(rounds):
                    if replica.document.suggestion_ids:
                        replica.apply(plan_decision(replica.document, SelectMany(), accept=False).change)
                    with ours.measure():
                        results = apply_batch(replica, commands)
                    assert [result.status for result in results] == ["applied"] * EDITS
                    node.stdin.write(b"\n")
                    theirs.add(*map(float, node.stdout.readline().split()))
        texts = changed_texts(data, [out.read_bytes()])
    assert texts == changed_texts(data, [replica.snapshot()])
    assert all(new_words(number) in text for number, text in zip(range(EDITS), texts, strict=True))
    return ours, theirs


def build_commands(data: bytes) -> list[dict[str, Any]]:
    """Builds the edits as an agent would send them after reading the block map."""
    blocks = Document(data).blocks(contains="is due within 14 days")
    return [
        {
            "type": "edit",
            "block_id": block.id,
            "expected_block_hash": block.hash[:8],
            "find": old_words(number),
            "replace": new_words(number),
            "explanation": "Gives the Customer a month to pay.",
        }
        for number, block in zip(range(EDITS), blocks, strict=True)
    ]


def apply_batch(replica: Replica, commands: list[dict[str, Any]]) -> list[CommandResult]:
    """Validates and plans the commands, and writes one Yjs update."""
    request = parse_request({"commands": commands})
    plan = plan_batch(replica.document, request, _LAWRENCE, version="", date=revision_date())
    replica.apply(plan.change)
    return plan.results


def changed_texts(data: bytes, updates: list[bytes]) -> list[str]:
    """Exports the Yjs updates to Word, and returns the accepted text of each block with a tracked change."""
    file = WordFile(data)
    stored = Replica.load(updates, file.definitions).document
    document = Document(file.save(stored.stories, stored.comments))
    return [
        "".join(each.text for each in block.runs if not each.deleted) for block in document.changed_blocks()
    ]


if __name__ == "__main__":
    main()
