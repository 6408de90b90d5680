"""The XML text of a part's property elements, worked out once for each distinct one.

A contract has thousands of runs and a few dozen looks. Writing out each run's properties to find which look
it has would be a third of the work of opening the file, so the part's own bytes tell which are alike.
"""

from chambers_word.fragments import Element, shell, to_text
from chambers_word.names import W
from chambers_word.wrappers import PROPERTIES

_REPEATED = ("rPr", "pPr", "tcPr", "trPr")


class Transcripts(dict[Element, str]):
    """`transcripts[element]` is `to_text(element)`, for any element."""

    def __init__(self) -> None:
        self._shells: dict[tuple[object, ...], str] = {}

    def __missing__(self, element: Element) -> str:
        return to_text(element)

    def learn(self, root: Element, data: bytes) -> None:
        """`data` is what `root` was parsed from."""
        # In these, something that looks like one of Word's tags may be none.
        if b"!--" in data or b"CDATA[" in data or data.count(b"?>") > 1 or data.count(b"xmlns:w=") != 1:
            return
        found: dict[object, list[Element]] = {W + name: [] for name in _REPEATED}
        for element in root.iter(*(W + name for name in _REPEATED)):
            found[element.tag].append(element)
        for name, elements in zip(_REPEATED, found.values(), strict=True):
            if spellings := _spellings(data, name, len(elements)):
                samples = dict(zip(spellings, elements, strict=True))
                texts = {spelling: to_text(element) for spelling, element in samples.items()}
                self.update(zip(elements, map(texts.__getitem__, spellings), strict=True))

    def shell(self, element: Element) -> str:
        """A wrapper, table, row or cell, with its properties and without its content."""
        properties = [each for each in element if each.tag in PROPERTIES]
        key = (element.tag, *element.items(), *map(self.__getitem__, properties))
        if key not in self._shells:
            self._shells[key] = to_text(shell(element, properties))
        return self._shells[key]


def _spellings(data: bytes, name: str, count: int) -> list[bytes | int]:
    """For each element with this name, a key that only its likes have. Empty, if they cannot all be found."""
    start, end = f"<w:{name}>".encode(), f"</w:{name}>".encode()
    pieces = data.split(start)[1:] if count else []
    if len(pieces) < count:
        pieces = data.replace(f"<w:{name}/>".encode(), start + end).split(start)[1:]
    if len(pieces) != count:
        return []
    # One that holds another of its kind does not end within its piece.
    return [piece[:at] if (at := piece.find(end)) >= 0 else turn for turn, piece in enumerate(pieces)]
