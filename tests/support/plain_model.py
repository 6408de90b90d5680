"""A reference model of the edit commands, on untracked strings. It shares no code with the planner."""

import re
import unicodedata
from dataclasses import dataclass, field
from itertools import groupby, pairwise

FORMAT_MARKS = frozenset({"bold", "italic", "underline"})
UNKNOWN = None
"""The formatting of new text, which the planner chooses."""

_BREAK = "\0"
_QUOTES = str.maketrans("‘’“”–—‑", "''\"\"---")


@dataclass
class PlainBlock:
    id: str
    letters: list[tuple[str, frozenset | None]]
    kind: str | None = UNKNOWN
    row: list[str] = field(default_factory=list)
    """The ids of all the blocks in its row."""
    column: list[list[str]] = field(default_factory=list)
    """The ids of the blocks of each cell in its column."""
    label: str = ""
    splices: list[tuple[int, int, float, str]] = field(default_factory=list)
    before: list["PlainBlock"] = field(default_factory=list)
    after: list["PlainBlock"] = field(default_factory=list)
    insert_row_before: list["PlainBlock"] = field(default_factory=list)
    insert_row_after: list["PlainBlock"] = field(default_factory=list)
    insert_column_before: list["PlainBlock"] = field(default_factory=list)
    insert_column_after: list["PlainBlock"] = field(default_factory=list)
    joins_next: bool = False

    @property
    def text(self) -> str:
        return "".join(letter for letter, _ in self.letters)


def occurrences(text: str, find: str) -> list[int]:
    starts = re.finditer(f"(?={re.escape(find.translate(_QUOTES))})", text.translate(_QUOTES))
    return [each.start() for each in starts if not _splits_grapheme(text, each.start() + len(find))]


def apply_commands(blocks: list[PlainBlock], commands: list[dict]) -> list[PlainBlock]:
    """Apply the commands, and return the blocks that have text."""
    ids = [block.id for block in blocks]
    for command in commands:
        first = ids.index(command["block_id"])
        if command["type"] == "cross_reference":
            command = command | {"replace": blocks[ids.index(command["to_block_id"])].label}
        _rearrange(blocks, first, command)
        for block in blocks[first : ids.index(command.get("through_block_id", ids[first])) + 1]:
            _apply(block, command)
    result = []
    for block in blocks:
        for start, end, _, text in sorted(block.splices, key=lambda each: each[:3])[::-1]:
            block.letters[start:end] = _new(text)
        groups = groupby(block.letters, lambda each: each[0] == _BREAK)
        parts = [PlainBlock("", list(letters), block.kind) for is_break, letters in groups if not is_break]
        own = parts if _BREAK in block.text else [block]
        result += [*block.insert_row_before, *block.insert_column_before, *block.before, *own]
        result += [*block.after, *block.insert_column_after, *block.insert_row_after]
    for block, following in pairwise(result):
        if block.joins_next:
            following.letters, block.letters = block.letters + following.letters, []
    return [block for block in result if block.text.strip()]


def _rearrange(blocks: list[PlainBlock], at: int, command: dict) -> None:
    block, named = blocks[at], {each.id: each for each in blocks}
    match command:
        case {"type": "move", "to_block_id": target, "position": position}:
            getattr(named[target], position).append(PlainBlock("", list(block.letters), block.kind))
            block.splices.append((0, len(block.letters), 0, ""))
        case {"type": "join"}:
            block.joins_next, following = True, blocks[at + 1]
            following.kind = block.kind if block.text.strip() else following.kind
            if block.text[-1:].strip() and following.text[:1].strip():
                block.splices.append((len(block.letters), len(block.letters), 3, " "))
        case {"type": "table_op", "op": op, "to_block_id": target}:
            ids, last = list(named), named[command.get("through_block_id", block.id)]
            beside = named[named[target].row[-op.endswith("after")]]
            for each in blocks[ids.index(block.row[0]) : ids.index(last.row[-1]) + 1]:
                copy = PlainBlock("", list(each.letters), each.kind)
                getattr(beside, op.replace("move", "insert")).append(copy)
                each.splices.append((0, len(each.letters), 0, ""))
        case {"type": "table_op", "op": "delete_row"}:
            for each in map(named.get, block.row):
                each.splices.append((0, len(each.letters), 0, ""))
        case {"type": "table_op", "op": "delete_column"}:
            for each in (named[key] for cell in block.column for key in cell):
                each.splices.append((0, len(each.letters), 0, ""))
        case {"type": "table_op", "op": op, "cells": cells} if "column" in op:
            for cell, text in zip(block.column, cells, strict=True):
                getattr(named[cell[-op.endswith("after")]], op).append(_new_block(text))
        case {"type": "insert", "copy_from": {"block_id": source}, "position": position}:
            getattr(block, position).append(_new_block(named[source].text))
        case {"type": "table_op", "op": op, "cells": cells}:
            getattr(named[block.row[-op.endswith("after")]], op).extend(map(_new_block, cells))


def _apply(block: PlainBlock, command: dict) -> None:
    start, end = 0, len(block.letters)
    if find := command.get("find"):
        start = occurrences(block.text, find)[command.get("occurrence", 1) - 1]
        end = start + len(find)
    elif command["type"] == "edit" and block.text.strip():
        start, end = end - len(block.text.lstrip()), len(block.text.rstrip())
    match command:
        case {"type": "edit"} | {"type": "delete"}:
            block.splices.append((start, end, 0, command.get("replace", "")))
        case {"type": "insert", "markdown": markdown, "position": position}:
            getattr(block, position).extend(map(_new_block, _without_notes(markdown).split("\n\n")))
        case {"type": "insert", "copy_from": _}:
            pass
        case {"type": "cross_reference"}:
            block.splices.append((start, end, 0, command["replace"]))
        case {"type": "insert", "position": "before"}:
            block.splices.append((start, start, 2 if find else -1, command["text"]))
        case {"type": "insert"}:
            block.splices.append((end, end, 1, command["text"]))
        case {"type": "split"}:
            block.splices.append((start, start, 1.5, _BREAK))
        case {"type": "format"}:
            added = FORMAT_MARKS.intersection(mark["kind"] for mark in command["add_marks"])
            block.letters[start:end] = [
                (letter, marks.difference(command["remove_marks"]) | added)
                for letter, marks in block.letters[start:end]
            ]
        case {"type": "set_block", "kind": kind}:
            block.kind = kind


def _without_notes(markdown: str) -> str:
    return markdown.partition("\n\n[^")[0].replace("[^1]", "")


def _new(text: str) -> list[tuple[str, None]]:
    return [(letter, UNKNOWN) for letter in text]


def _new_block(text: str) -> PlainBlock:
    return PlainBlock("", _new(text))


def _splits_grapheme(text: str, at: int) -> bool:
    return at < len(text) and (unicodedata.category(text[at])[0] == "M" or text[at] == "\u200d")
