"""Times work on Word files, file to file, beside jubarte-redlines, Docxodus and adeu."""

import json
import re
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path
from random import Random
from statistics import median

from bench.harness.contracts import EDITS, SIZES, contract, new_words, old_words
from bench.harness.processes import OUR_BIN, PEER_BIN, PEERS, peak_megabytes, run
from bench.harness.timing import print_table
from chambers_docedit import Document, compare

AGREEMENT, PARAGRAPHS = "common-paper-independent-contractor-agreement", 152
TASKS = {"markdown": "Word to Markdown", "accept": "Accept all", "compare": "Compare"}
PAIRS = [(old_words(number), new_words(number)) for number in range(EDITS)]
WARM_UPS = 40
""".NET optimises a method after 30 calls."""

Row = tuple[object, ...]
Side = Callable[[str, "Files"], float]
"""Does a task, and returns the elapsed seconds."""


class Files:
    """A contract, a second version of it and their redline, with what each task should make of them."""

    def __init__(self, folder: Path, old: bytes) -> None:
        new = make_changes(old)
        self.folder, self.out = folder, folder / "out.docx"
        self.old, self.new = texts(old), texts(new)
        source = self.write("old.docx", old)
        self.inputs = {
            "markdown": [source],
            "accept": [self.write("redline.docx", compare(old, new).redline)],
            "compare": [source, self.write("new.docx", new)],
            "edit": [source, self.write("pairs.json", json.dumps(PAIRS).encode())],
        }

    def write(self, name: str, data: bytes) -> Path:
        (self.folder / name).write_bytes(data)
        return self.folder / name

    def check(self, task: str) -> None:
        data = self.out.read_bytes()
        self.out.unlink()
        if task == "markdown":
            # Each engine adds its own ids and marks, so the contract's letters must only appear in order.
            letters = iter(markdown := data.decode())
            assert all(letter in letters for letter in re.findall("[a-z]", "".join(self.old)))
            assert all(old in markdown for old, _ in PAIRS)
            return
        expected = self.new
        if task == "edit":
            expected = [re.sub(r"(Invoice \d+ is due within) 14", r"\1 30", each) for each in self.old]
        assert texts(data) == expected != self.old
        assert texts(data, accept=False) == (expected if task == "accept" else self.old)


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        print_table(
            f"Beside the native engines, with {EDITS} changes",
            [
                "Work",
                "Paragraphs",
                "Chambers, ms",
                "jubarte, ms",
                "Docxodus, ms",
                "Ratio to the faster",
                "lxml alone, ms",
            ],
            sorted(beside_native_engines(folder)),
        )
        print_table(
            f"{EDITS} edits, beside adeu",
            ["Work", "Paragraphs", "Chambers, ms", "adeu, ms", "Ratio"],
            sorted(beside_adeu(folder)),
        )
        print_table(
            "Chambers on a long contract",
            ["Paragraphs", *(f"{each}, ms" for each in (*TASKS.values(), f"{EDITS} edits")), "Peak, MB"],
            [alone(folder, SIZES[-1])],
        )


def beside_native_engines(folder: Path) -> Iterator[Row]:
    with engines("chambers", "jubarte", "docxodus", "lxml") as (*sides, floor):
        for copies, warm_ups, rounds in ((1, WARM_UPS, 15), (10, 1, 5)):
            files = Files(folder, contract(copies * PARAGRAPHS, AGREEMENT))
            for task, work in TASKS.items():
                for _ in range(warm_ups):
                    sides[-1](task, files)
                times = with_ratio(measure(sides, task, files, rounds))
                least = median(floor(task, files) for _ in range(rounds)) * 1000
                yield work, copies * PARAGRAPHS, *times, least


def beside_adeu(folder: Path) -> Iterator[Row]:
    with engines("chambers", "adeu") as sides:
        for size, rounds, runs in ((SIZES[0], 15, 5), (SIZES[1], 5, 1)):
            files = Files(folder, contract(size))
            yield "In process", size, *with_ratio(measure(sides, "edit", files, rounds))
            yield (
                "Whole command",
                size,
                *with_ratio(measure([our_command, adeu_command], "edit", files, runs, 0)),
            )


def alone(folder: Path, size: int) -> Row:
    files = Files(folder, contract(size))
    with engines("chambers") as sides:
        times = [each for task in (*TASKS, "edit") for each in measure(sides, task, files, 1, 0)]
        return size, *times, peak_megabytes("chambers_files")


def measure(sides: list[Side], task: str, files: Files, rounds: int, warm_ups: int = 1) -> list[float]:
    """Runs the sides in turn, checks the last result of each, and returns their median milliseconds."""
    samples: list[list[float]] = [[] for _ in sides]
    for left in reversed(range(warm_ups + rounds)):
        for side, seconds in zip(sides, samples, strict=True):
            seconds.append(side(task, files))
            if not left:
                files.check(task)
    return [median(each[warm_ups:]) * 1000 for each in samples]


def with_ratio(times: list[float]) -> list[float]:
    return [*times, min(times[1:]) / times[0]]


@contextmanager
def engines(*names: str) -> Iterator[list[Side]]:
    """Starts a process for each engine, which stays warm between tasks."""
    with ExitStack() as stack:
        sides: list[Side] = []
        for name in names:
            command = (
                (OUR_BIN if name in ("chambers", "lxml") else PEER_BIN) / "python",
                PEERS / f"{name}_files.py",
            )
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
            sides.append(partial(request, stack.enter_context(process)))
        yield sides


def request(process: "subprocess.Popen[str]", task: str, files: Files) -> float:
    assert process.stdin
    assert process.stdout
    print(json.dumps([task, *files.inputs[task], files.out], default=str), file=process.stdin, flush=True)
    return float(process.stdout.readline())


def our_command(task: str, files: Files) -> float:
    edits = [{"type": "edit", "find": old, "replace": new, "explanation": "Why."} for old, new in PAIRS]
    batch = files.write("ours.json", json.dumps({"commands": edits}).encode())
    command = OUR_BIN / "chambers", "doc", "edit", files.inputs[task][0], "--request", batch
    return run(*command, "-o", files.out, stderr=subprocess.DEVNULL).wall_seconds


def adeu_command(task: str, files: Files) -> float:
    edits = [{"type": "modify", "target_text": old, "new_text": new} for old, new in PAIRS]
    batch = files.write("theirs.json", json.dumps(edits).encode())
    command = PEER_BIN / "adeu", "apply", files.inputs[task][0], batch, "--report", "minimal"
    return run(*command, "-o", files.out, stderr=subprocess.DEVNULL).wall_seconds


def make_changes(data: bytes) -> bytes:
    """Seven changes in ten reword a paragraph, and the rest add or delete one."""
    document = Document(data)
    blocks = [block for block in document.blocks() if block.part == "body" and block.text]
    commands = []
    for number, block in enumerate(Random(0).sample(blocks, EDITS)):
        words = block.text.split()
        words[len(words) // 2] = f"amended{number}"
        insert = {"type": "insert", "position": "before"}
        command = {
            0: {"type": "delete"},
            1: {**insert, "markdown": f"Each party bears cost {number} itself."},
            2: {**insert, "markdown": f"Notice {number} must be in writing."},
        }.get(number % 10, {"type": "edit", "replace": " ".join(words)})
        commands.append({**command, "block_id": block.id, "explanation": "Agreed."})
    assert {each.status for each in document.edit({"commands": commands}, author="Ann").results} == {
        "applied"
    }
    document.accept()
    return document.save()


def texts(data: bytes, *, accept: bool = True) -> list[str]:
    document = Document(data)
    (document.accept if accept else document.reject)()
    return [block.text for block in document.blocks() if block.part == "body"]


if __name__ == "__main__":
    main()
