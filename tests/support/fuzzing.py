"""Seeds and random mutations for fuzz tests."""

import os
from random import Random


def seeds(count: int) -> range:
    """Returns `count` seeds, or a hundred times as many with `FUZZ=100`."""
    return range(count * int(os.environ.get("FUZZ", "1")))


def mutate(data: bytes, random: Random) -> bytes:
    damaged = bytearray(data)
    for _ in range(random.choice((1, 1, 1, 2, 4))):
        at, other = random.randrange(len(damaged)), random.randrange(len(damaged))
        damaged[at : at + 1] = random.choice(
            [
                random.randbytes(1),
                bytes([(damaged[at] + random.choice((-2, -1, 1, 2))) % 256]),
                bytes([damaged[at] ^ 1 << random.randrange(8)]),
                b"\xff" * random.randint(1, 9),
                damaged[other : other + random.randint(1, 12)],
                b"" if len(damaged) > 1 else b"\0",
            ]
        )
    return bytes(damaged)
