"""Times how long the `chambers` command takes to start."""

import subprocess
import tempfile
from pathlib import Path

from bench.harness.contracts import contract
from bench.harness.processes import OUR_BIN, run
from bench.harness.timing import Timings, print_table

ROUNDS = 5
CHAMBERS = OUR_BIN / "chambers"


def time_serve(data: Path) -> Timings:
    timings = Timings()
    for _ in range(ROUNDS):
        with timings.measure():
            server = subprocess.Popen(
                [CHAMBERS, "serve", "--data", data], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
            )
            assert server.stdout
            assert server.stdout.readline().startswith(b"ready")
        server.terminate()
        server.communicate()
    return timings


def time_command(*arguments: object) -> Timings:
    timings = Timings()
    for _ in range(ROUNDS):
        finished = run(CHAMBERS, *arguments)
        assert finished.stdout
        timings.add(finished.cpu_seconds, finished.wall_seconds)
    return timings


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        file = Path(name, "contract.docx")
        file.write_bytes(contract(200))
        rows = {
            "`chambers --help`": time_command("--help"),
            "`chambers doc read`, 200 paragraphs": time_command("doc", "read", file),
            "`chambers serve`, until ready": time_serve(Path(name, "data")),
        }
    print_table("Commands", ["Command", "Elapsed, ms"], [(name, each.wall) for name, each in rows.items()])


if __name__ == "__main__":
    main()
