"""What an editor cannot find in its Yjs document: labels, and formats that are inherited."""

from collections import Counter
from collections.abc import Iterator

from chambers.docedit.v1 import docedit_pb2 as pb
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.formats.looks import look_of
from chambers_word.lists.number_formats import number_format
from chambers_word.tree import BODY

_DECIDING = ("styleId", "listId", "listLevel", "wordMark")
_NOTE_FORMATS = {"footnote": "decimal", "endnote": "lowerRoman"}


def laid_out(document: EditableDocument) -> Iterator[pb.LaidOut]:
    looks: dict[tuple[object, ...], pb.Look] = {}
    for block in document.blocks():
        key = tuple(map(block.attrs.get, _DECIDING))
        if key not in looks:
            shape, text, label = look_of(block.attrs, document.definitions)
            looks[key] = pb.Look(
                **shape, text=pb.Lettering(**text._asdict()), label=pb.Lettering(**label._asdict())
            )
        printed, cited, _ = document.labels.get(block, ("", "", False))
        yield pb.LaidOut(id=document.id_of(block), label=printed, full_label=cited, look=looks[key])
    counts: Counter[str] = Counter()
    for block in document.stories[BODY].blocks():
        for note in (each for span in block.spans if span.atom for each in span.atom.attached):
            if (kind := note.partition("-")[0]) in _NOTE_FORMATS:
                counts[kind] += 1
                yield pb.LaidOut(id=note, label=number_format(_NOTE_FORMATS[kind])(counts[kind]))
