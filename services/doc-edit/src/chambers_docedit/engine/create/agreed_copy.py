"""The clean copy of an agreed contract: all that shows on its pages, and nothing that does not."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from chambers_core.errors import Conflict
from chambers_docedit.engine.create.hidden_text import hidden_text
from chambers_docedit.engine.document import OfflineDocument
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.text import PLACEHOLDER
from chambers_docedit.engine.views.locations import LocationDescriber
from chambers_word.document.text import text_of
from chambers_word.scrub import scrub_file
from chambers_word.scrub.references import OMITTED_LINK

_NOTE = re.compile(
    r"\b(?i:drafting (?:note|comment)|note to (?:draft(?:er)?|client|counsel|self))\b|\b(?:NTD|TBC|TBD)\b"
    r"|(?<=[\[{])\s*(?i:note|comment|query|dn)\s*:"
)
_LONGEST = 200


class Leftover(NamedTuple):
    kind: str
    """`placeholder`, `drafting_note`, `barely_visible` or `omitted`."""
    text: str
    where: str = ""


class AgreedCopy(NamedTuple):
    data: bytes
    leftovers: list[Leftover]
    """The gravest first, since a form may have hundreds of placeholders."""


def agreed_copy(package: bytes) -> AgreedCopy:
    source = OfflineDocument(package)
    if pending := len(list(source.document.suggestion_ids)):
        raise Conflict(f"{pending:,} suggestion(s) are still pending; accept or reject each, then try again.")
    copy = scrub_file(package, faithful=True)
    if lost := [each for each in copy.omitted if each != OMITTED_LINK]:
        raise Conflict(
            f"A clean copy would lack {' and '.join(lost)}; replace it in Word with text or a PNG picture."
        )
    unfinished = list(_unfinished(OfflineDocument(copy.data).document))
    leftovers = [
        *_hidden(source.document),
        *(each for each in unfinished if each.kind == "drafting_note"),
        *(Leftover("barely_visible", each) for each in copy.barely_visible),
        *(Leftover("omitted", "the address of a link that does not lead to the web") for _ in copy.omitted),
        *(each for each in unfinished if each.kind == "placeholder"),
    ]
    return AgreedCopy(copy.data, leftovers)


def _hidden(document: EditableDocument) -> Iterator[Leftover]:
    places = LocationDescriber(document)
    for block, text in hidden_text(document):
        yield Leftover("omitted", f"hidden text: {text}"[:_LONGEST], places.of(block, quoting=True))


def _unfinished(document: EditableDocument) -> Iterator[Leftover]:
    places = LocationDescriber(document)
    for block in document.blocks():
        text = text_of(block)
        found = [
            ("drafting_note" if _NOTE.search(each) else "placeholder", each)
            for each in PLACEHOLDER.findall(text)
        ]
        rest = PLACEHOLDER.sub("…", text)
        if note := _NOTE.search(rest):
            found.append(("drafting_note", rest if len(rest) <= _LONGEST else rest[note.start() :]))
        yield from (Leftover(kind, words[:_LONGEST], places.of(block)) for kind, words in found)
