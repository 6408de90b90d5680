"""What a new document takes from a precedent: the file as it would read with every change accepted,
and with nothing that does not show."""

from typing import NamedTuple

from chambers_docedit.engine.create.differences import Differences
from chambers_docedit.engine.create.hidden_text import hidden_text
from chambers_docedit.engine.document import OfflineDocument
from chambers_docedit.engine.review.choice import Many
from chambers_word.scrub import scrub_file


class PrecedentCopy(NamedTuple):
    data: bytes
    omitted: list[str]
    barely_visible: list[str]
    differences: Differences


def precedent_copy(package: bytes) -> PrecedentCopy:
    source = OfflineDocument(package)
    changes, comments = len([*source.document.suggestion_ids]), len(source.document.comments)
    source.decide(Many(), accept=True)
    hidden = sum(1 for _ in hidden_text(source.document))
    return PrecedentCopy(*scrub_file(source.save()), Differences(changes, comments, hidden))
