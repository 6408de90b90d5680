"""Replaces ids that a copy repeats. Word may call a file damaged if two of its elements have the same one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from zlib import crc32

from chambers_word.markup.wml import MC, PARA_ID, Element, W

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}docPr"
# The elements that share an id space, the attribute that holds the id, and its format.
_ID_SPACES = (((W + "p", W + "tr"), PARA_ID, "08X"), ((_DRAWING,), "id", "d"), ((W + "id",), W + "val", "d"))
ID_TAGS = tuple(tag for tags, _, _ in _ID_SPACES for tag in tags)
_MAX_ID = 2**31 - 2


def replace_repeated_ids(built: list[Element], roots: list[Element]) -> None:
    """Changes only the elements in `built`. Of those with one id, the last in that list keeps it."""
    for tags, attribute, form in _ID_SPACES:
        candidates = {each: None for each in built if each.tag in tags and each.get(attribute)}
        if not candidates:
            continue
        ids = {each: each.get(attribute) for each in _find(roots, tags)}
        uses = Counter(ids.values())
        seeds = count()
        for element in candidates:
            if element in ids and uses[old := ids[element]] > 1:
                new_ids = (format(crc32(f"{old} {seed}".encode()) % _MAX_ID + 1, form) for seed in seeds)
                element.set(attribute, new := next(each for each in new_ids if each not in uses))
                uses[old] -= 1
                uses[new] = 1


def _find(roots: Iterable[Element], tags: tuple[str, ...]) -> Iterator[Element]:
    """Word repeats a text box's ids in its fallback, of which a program reads one or the other."""
    for root in roots:
        skipped = {each for fallback in root.iter(MC + "Fallback") for each in fallback.iter(*tags)}
        yield from (each for each in root.iter(*tags) if each not in skipped)
