"""Compare, file to file, on a contract with 100 changes."""

from random import Random

from bench.harness.contracts import SIZES, contract
from bench.harness.timing import Timings, print_table
from chambers_docedit.engine.compare.comparison import compare_files
from chambers_docedit.engine.document import Document
from chambers_docedit.engine.planner.request import MAX_EDIT_COMMANDS
from chambers_word.document.text import text_of

CHANGES = 100
LAPS = {200: 5, 2_000: 5, 20_000: 1}


def main() -> None:
    print_table(
        f"Compare, with {CHANGES} changes",
        ["Paragraphs", "Differences found", "CPU, ms", "Elapsed, ms"],
        [measured(size) for size in SIZES],
    )


def measured(size: int) -> tuple[int, int, float, float]:
    old, timings = contract(size), Timings()
    new = changed(old)
    for _ in range(LAPS[size]):
        with timings.lap():
            found = compare_files(old, new)
    assert texts(found.redline, accept=False) == texts(old, accept=True)
    assert texts(found.redline, accept=True) == texts(new, accept=True)
    return size, len(found.changes), timings.cpu, timings.wall


def changed(data: bytes) -> bytes:
    """Seven in ten reword a paragraph, and the rest add or delete one."""
    file = Document(data)
    blocks = [block for block in file._tree.stories["default"].blocks() if text_of(block)]
    commands = []
    for turn, block in enumerate(Random(0).sample(blocks, CHANGES)):
        words = text_of(block).split()
        words[len(words) // 2] = f"amended{turn}"
        command = {
            0: {"type": "delete"},
            1: {"type": "insert", "position": "before", "markdown": f"Each party bears cost {turn} itself."},
            2: {"type": "insert", "position": "before", "markdown": f"Notice {turn} must be in writing."},
        }.get(turn % 10, {"type": "edit", "replace": " ".join(words)})
        commands.append({**command, "block_id": block.attrs["id"], "explanation": "Agreed."})
    for start in range(0, CHANGES, MAX_EDIT_COMMANDS):
        batch = {"commands": commands[start : start + MAX_EDIT_COMMANDS]}
        assert {each.status for each in file.edit(batch, author="Ann").results} == {"applied"}
    file.accept()
    return file.save()


def texts(data: bytes, *, accept: bool) -> list[str]:
    file = Document(data)
    (file.accept if accept else file.reject)()
    return list(map(text_of, file._tree.blocks()))


if __name__ == "__main__":
    main()
