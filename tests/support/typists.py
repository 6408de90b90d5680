"""Simulates a person in an editor. It has its own Yjs document, and uses none of our model."""

from collections.abc import Iterator
from random import Random

from pycrdt import Doc, XmlElement, XmlFragment, XmlText

from chambers_word.tree import BODY


class Typist:
    def __init__(self, snapshot: bytes) -> None:
        self.doc = Doc(skip_gc=True)
        self.doc.apply_update(snapshot)
        self._sent = self.doc.get_state()

    @property
    def texts(self) -> list[XmlText]:
        return list(_texts(self.doc.get(BODY, type=XmlFragment)))

    def type_anywhere(self, key: str, random: Random) -> None:
        text = random.choice(self.texts)
        _type(text, random.randint(0, len(plain_text(text))), key)

    def type_after(self, words: str, key: str, *, inherit: bool = False) -> None:
        """`inherit` is what a stock editor does: the new text takes the marks of what it follows."""
        text = next(each for each in self.texts if words in plain_text(each))
        _type(text, plain_text(text).index(words) + len(words), key, inherit=inherit)

    def push(self) -> bytes:
        update, self._sent = self.doc.get_update(self._sent), self.doc.get_state()
        return update


def plain_text(text: XmlText) -> str:
    return "".join(chunk for chunk, _ in text.diff())


def _type(text: XmlText, at: int, key: str, *, inherit: bool = False) -> None:
    formats = [formats or {} for chunk, formats in text.diff() for _ in chunk]
    marks = formats[at - 1] if at else {}
    kept = {name: attrs for name, attrs in marks.items() if inherit or not name.startswith("diffSuggestion")}
    text.insert(len(plain_text(text)[:at].encode()), key, kept)


def _texts(container: XmlFragment | XmlElement) -> Iterator[XmlText]:
    for child in container.children:
        if isinstance(child, XmlText):
            yield child
        else:
            yield from _texts(child)
