"""Times the comparison of two Word files that differ by 100 changes."""

from random import Random

from bench.harness.contracts import SIZES, contract
from bench.harness.timing import Timings, print_table
from chambers_docedit import MAX_EDIT_COMMANDS, Document, compare

CHANGES = 100
ROUNDS = {200: 5, 2_000: 5, 20_000: 1}


def main() -> None:
    print_table(
        f"Compare, with {CHANGES} changes",
        ["Paragraphs", "Differences found", "CPU, ms", "Elapsed, ms"],
        [measure(size) for size in SIZES],
    )


def measure(size: int) -> tuple[int, int, float, float]:
    old, timings = contract(size), Timings()
    new = make_changes(old)
    for _ in range(ROUNDS[size]):
        with timings.measure():
            comparison = compare(old, new)
    assert texts(comparison.redline, accept=False) == texts(old, accept=True)
    assert texts(comparison.redline, accept=True) == texts(new, accept=True)
    return size, len(comparison.changes), timings.cpu, timings.wall


def make_changes(data: bytes) -> bytes:
    """Seven changes in ten reword a paragraph, and the rest add or delete one."""
    document = Document(data)
    blocks = [block for block in document.blocks() if block.part == "body" and block.text]
    commands = []
    for number, block in enumerate(Random(0).sample(blocks, CHANGES)):
        words = block.text.split()
        words[len(words) // 2] = f"amended{number}"
        command = {
            0: {"type": "delete"},
            1: {
                "type": "insert",
                "position": "before",
                "markdown": f"Each party bears cost {number} itself.",
            },
            2: {"type": "insert", "position": "before", "markdown": f"Notice {number} must be in writing."},
        }.get(number % 10, {"type": "edit", "replace": " ".join(words)})
        commands.append({**command, "block_id": block.id, "explanation": "Agreed."})
    for start in range(0, CHANGES, MAX_EDIT_COMMANDS):
        batch = {"commands": commands[start : start + MAX_EDIT_COMMANDS]}
        assert {each.status for each in document.edit(batch, author="Ann").results} == {"applied"}
    document.accept()
    return document.save()


def texts(data: bytes, *, accept: bool) -> list[str]:
    document = Document(data)
    (document.accept if accept else document.reject)()
    return [block.text for block in document.blocks()]


if __name__ == "__main__":
    main()
