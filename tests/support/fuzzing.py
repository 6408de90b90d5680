"""Damage, from a seed."""

import os
from random import Random


def seeds(usual: int) -> range:
    """`FUZZ=100` runs a hundred times as many."""
    return range(usual * int(os.environ.get("FUZZ", "1")))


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
