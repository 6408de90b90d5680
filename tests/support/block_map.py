"""The `map` view, as a model reads it."""

from typing import NamedTuple


class Row(NamedTuple):
    id: str
    type: str
    label: str
    hash: str
    text: str

    @property
    def target(self) -> dict:
        return {"block_id": self.id, "expected_block_hash": self.hash}


def rows_of(block_map: str) -> list[Row]:
    lines = block_map.partition("| hash | text")[2].splitlines()
    return [Row(*cells) for line in lines if len(cells := line.split(" | ", 4)) == 5]
