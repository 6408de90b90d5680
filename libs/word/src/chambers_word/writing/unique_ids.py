"""Replaces ids that a copy repeats. Word may call a file damaged if two of its elements have the same one."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from zlib import crc32

from chambers_word.markup.wml import MC, PARA_ID, Element, W

_DRAWING = "{http://schemas.openxmlformats.org/drawingml/2006/wordprocessingDrawing}docPr"
# The elements that share an id space, the attribute that holds the id, and its format.
_ID_SPACES = (((W + "p", W + "tr"), PARA_ID, "08X"), ((_DRAWING,), "id", "d"), ((W + "id",), W + "val", "d"))
_SHAPES = "{urn:schemas-microsoft-com:vml}*"
ID_TAGS = (_SHAPES, *(tag for tags, _, _ in _ID_SPACES for tag in tags))
_MAX_ID = 2**31 - 2


def replace_repeated_ids(built: list[Element], roots: list[Element]) -> None:
    """Changes only the elements in `built`. Of those with one id, the last in that list keeps it."""
    for tags, attribute, form in _ID_SPACES:
        if candidates := [each for each in built if each.tag in tags and each.get(attribute)]:
            for element, number in _new_numbers(candidates, _find(roots, tags), attribute, form):
                element.set(attribute, number)
    if shapes := [each for each in built if str(each.tag).startswith(_SHAPES[:-1]) and each.get("id")]:
        for root in roots:
            for shape, number in _new_numbers(shapes, root.iter(_SHAPES), "id", "d"):
                _rename_shape(shape, shape.get("id", "") + number)


def _new_numbers(
    candidates: list[Element], everything: Iterable[Element], attribute: str, form: str
) -> Iterator[tuple[Element, str]]:
    ids = {each: each.get(attribute) for each in everything}
    uses, seeds = Counter(ids.values()), count()
    for element in dict.fromkeys(candidates):
        if element in ids and uses[old := ids[element]] > 1:
            numbers = (format(crc32(f"{old} {seed}".encode()) % _MAX_ID + 1, form) for seed in seeds)
            number = next(each for each in numbers if each not in uses)
            uses[old] -= 1
            uses[number] = 1
            yield element, number


def _rename_shape(shape: Element, new: str) -> None:
    """A VML shape cites its type by id, and an embedded object or a control cites its shape."""
    old = shape.get("id", "")
    shape.set("id", new)
    for sibling in shape.itersiblings("*"):
        for name in ("type", "ShapeID", W + "shapeid"):
            if (value := sibling.get(name, "")).removeprefix("#") == old:
                sibling.set(name, value.replace(old, new))


def _find(roots: Iterable[Element], tags: tuple[str, ...]) -> Iterator[Element]:
    """Word repeats a text box's ids in its fallback, of which a program reads one or the other."""
    for root in roots:
        skipped = {each for fallback in root.iter(MC + "Fallback") for each in fallback.iter(*tags)}
        yield from (each for each in root.iter(*tags) if each not in skipped)
