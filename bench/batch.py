"""Fifty commands on an open document, in the engine alone, beside Node with yjs and y-prosemirror."""

import json
import tempfile
from pathlib import Path

from bench.harness.contracts import EDITS, SIZES, contract
from bench.harness.desk import fifty_edits, opened, send
from bench.harness.processes import PEERS, ROOT, run
from bench.harness.timing import Timings, print_table
from chambers_docedit.engine.review.selection import SelectMany, plan_decision
from chambers_docedit.yjs.replica import Replica
from chambers_word.document.text import text_of

LAPS = {200: 21, 2_000: 11, 20_000: 3}


def main() -> None:
    sides = {size: compared(size) for size in SIZES}
    smallest = sides[SIZES[0]][0]
    print_table(
        "50 commands on an open document, beside Node",
        ["Paragraphs", "CPU, ms", "Against 200", "Node's", "Ratio", "Elapsed, ms", "Node's"],
        [
            (size, ours.cpu, ours.cpu / smallest.cpu, node.cpu, node.cpu / ours.cpu, ours.wall, node.wall)
            for size, (ours, node) in sides.items()
        ],
    )


def compared(size: int) -> tuple[Timings, Timings]:
    replica, timings = opened(contract(size)), Timings()
    snapshot, commands = replica.snapshot(), fifty_edits(replica.document)
    for _ in range(max(LAPS.values())):
        with timings.lap():
            results = send(replica, commands)
        assert [result.status for result in results] == ["applied"] * EDITS
        wanted = [
            text_of(block) for block in replica.document.suggestion_nodes(*replica.document.suggestion_ids)
        ]
        replica.apply(plan_decision(replica.document, SelectMany(), accept=False).change)

    with tempfile.TemporaryDirectory() as folder, (PEERS / "prosemirror_batch.mjs").open() as script:
        source, edits, out = (Path(folder, name) for name in ("in", "edits", "out"))
        source.write_bytes(snapshot)
        edits.write_text(json.dumps(commands))
        node = ["node", "--expose-gc", "--max-old-space-size=8192", "--input-type=module", "-"]
        finished = run(*node, source, edits, out, LAPS[size] + 1, stdin=script, cwd=ROOT / "libs" / "web")
        theirs = Replica.load([snapshot, out.read_bytes()], replica.document.definitions).document
    assert [text_of(block) for block in theirs.suggestion_nodes(*theirs.suggestion_ids)] == wanted
    return timings, finished.laps


if __name__ == "__main__":
    main()
