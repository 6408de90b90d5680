"""A batch costs what it touches, however long the document."""

from bench.rig.contracts import EDITS, SIZES, contract
from bench.rig.desk import fifty_edits, opened, send
from bench.rig.measuring import Timings, print_table
from chambers_docedit.review.choice import Many, rule

ROUNDS = 21


def main() -> None:
    replicas = {size: opened(contract(size)) for size in SIZES}
    commands = {size: fifty_edits(replica.document) for size, replica in replicas.items()}
    timings = {size: Timings() for size in SIZES}
    for _ in range(ROUNDS):
        for size, replica in replicas.items():
            with timings[size].lap():
                results = send(replica, commands[size])
            assert [result.status for result in results] == ["applied"] * EDITS
            replica.apply(rule(replica.document, Many(), accept=False).change)
    print_table(
        "50 commands on an open document",
        ["Paragraphs", "CPU, ms", "Against 200"],
        [(size, each.cpu, each.cpu / timings[SIZES[0]].cpu) for size, each in timings.items()],
    )


if __name__ == "__main__":
    main()
