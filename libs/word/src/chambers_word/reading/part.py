"""A part that is read into the tree and written back, parsed with its repeated properties abbreviated."""

from copy import copy

from chambers_core.errors import ChambersError
from chambers_word.files import part_xml
from chambers_word.markup.fragments import Element, shell, to_text
from chambers_word.markup.wrappers import PROPERTIES
from chambers_word.reading.abbreviations import ABBREVIATED, abbreviated, unabridged


class Part:
    def __init__(self, name: str, data: bytes, *, strict: bool) -> None:
        self.name = name
        self._strict = strict
        short, self._glossary = abbreviated(data)
        try:
            self.root = part_xml.parse(name, short, strict=strict)
        except ChambersError:
            # Either the fault is the file's, or a prefix in the glossary is declared only further in.
            self.root, self._glossary = part_xml.parse(name, data, strict=strict), {}
        self._samples: dict[str | None, Element] = {}
        if self._glossary:
            self._samples.update(zip(map(bytes.decode, self._glossary), self.root[-1], strict=True))
            del self.root[-1]
        self._meanings = {word: to_text(sample) for word, sample in self._samples.items()}
        self._shells: dict[tuple[object, ...], str] = {}

    def abbreviates(self, word: str) -> bool:
        """Whether an element with this for its `text` is an abbreviated one."""
        return word in self._meanings

    def text(self, element: Element) -> str:
        """The XML of any of its elements, in full."""
        return self._meanings.get(element.text) or to_text(self.spelt_out(element))

    def shell(self, element: Element) -> str:
        """The XML of a wrapper, table, row or cell, with its properties and without its content."""
        properties = [each for each in element if each.tag in PROPERTIES]
        key = (element.tag, *element.items(), *map(self.text, properties))
        if key not in self._shells:
            self._shells[key] = to_text(shell(element, map(self.spelt_out, properties)))
        return self._shells[key]

    def spelt_out(self, element: Element) -> Element:
        """The same element, with no abbreviation left in it."""
        for each in list(element.iter(*ABBREVIATED)) if self._samples else ():
            if (sample := self._samples.get(each.text)) is not None:
                each.text = sample.text
                each.extend(map(copy, sample))
        return element

    def serialised(self) -> bytes:
        return unabridged(part_xml.serialise(self.root, strict=self._strict), self._glossary)
