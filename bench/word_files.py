"""Times turning a Word file into a redline or Markdown, compared with adeu."""

import json
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path

from bench.harness.contracts import EDITS, SIZES, contract, new_words, old_words
from bench.harness.processes import OUR_BIN, PEER_BIN, PEERS, run
from bench.harness.timing import Timings, print_table
from chambers_docedit import Document

ROUNDS = {200: 9, 2_000: 5, 20_000: 1}
MAX_CPU_SECONDS = 90
"""A command is stopped after this long. Its figure is then too low, and so is the ratio."""
PAIRS = [(old_words(number), new_words(number)) for number in range(EDITS)]

Row = tuple[object, ...]


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = [row for size in SIZES for row in measure(folder, size)]
    print_table(
        "Word files, beside adeu",
        ["Work", "Paragraphs", "CPU, ms", "adeu's", "Ratio", "Elapsed, ms", "adeu's", "Peak, MB", "adeu's"],
        sorted(rows),
    )


def measure(folder: Path, size: int) -> Iterator[Row]:
    source, out = folder / "in.docx", folder / "out.docx"
    source.write_bytes(contract(size))
    pairs = write_json(folder / "pairs.json", PAIRS)
    for task, work in (("redline", "50 edits, in process"), ("markdown", "Markdown, in process")):
        sides = []
        for python, script in ((OUR_BIN, "chambers_files.py"), (PEER_BIN, "adeu_files.py")):
            finished = run(python / "python", PEERS / script, task, source, pairs, out, ROUNDS[size] + 1)
            check_redline(source, out) if task == "redline" else check_markdown(out)
            sides.append((finished.timings, finished.peak_megabytes))
        yield row(work, size, sides)

    ours = [{"type": "edit", "find": old, "replace": new, "explanation": "Why."} for old, new in PAIRS]
    theirs = [{"type": "modify", "target_text": old, "new_text": new} for old, new in PAIRS]
    request, changes = (
        write_json(folder / "ours.json", {"commands": ours}),
        write_json(folder / "theirs.json", theirs),
    )
    sides = []
    for command in (
        [OUR_BIN / "chambers", "doc", "edit", source, "--request", request],
        [PEER_BIN / "adeu", "apply", source, changes, "--report", "minimal"],
    ):
        timings = Timings()
        for _ in range(ROUNDS[size] // 2 + 1 if size < max(SIZES) else 1):
            finished = run(*command, "-o", out, max_cpu_seconds=MAX_CPU_SECONDS, stderr=subprocess.DEVNULL)
            timings.add(finished.cpu_seconds, finished.wall_seconds)
        if finished.stopped and sides:
            print(f"adeu's command was stopped after {MAX_CPU_SECONDS} s on {size:,} paragraphs.")
        else:
            check_redline(source, out)
        sides.append((timings, finished.peak_megabytes))
    yield row("50 edits, whole command", size, sides)


def row(work: str, size: int, sides: list[tuple[Timings, float]]) -> Row:
    (ours, our_peak), (theirs, their_peak) = sides
    return (
        work,
        size,
        ours.cpu,
        theirs.cpu,
        theirs.cpu / ours.cpu,
        ours.wall,
        theirs.wall,
        our_peak,
        their_peak,
    )


def write_json(path: Path, value: object) -> Path:
    path.write_text(json.dumps(value))
    return path


def check_redline(source: Path, out: Path) -> None:
    redline = Document(out.read_bytes())
    expected = original = accepted_text(Document(source.read_bytes()))
    for old, new in PAIRS:
        expected = expected.replace(old, new)
    assert accepted_text(redline) == expected != original
    redline.reject()
    assert accepted_text(redline) == original
    out.unlink()


def accepted_text(document: Document) -> str:
    return "\n".join(block.text for block in document.blocks())


def check_markdown(out: Path) -> None:
    text = out.read_text()
    assert all(old in text for old, _ in PAIRS)
    out.unlink()


if __name__ == "__main__":
    main()
