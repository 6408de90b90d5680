"""What a new document takes from a precedent: the file as it would read with every change accepted,
and with nothing that does not show."""

from chambers_docedit.offline import OfflineDocument
from chambers_docedit.review.choice import Many
from chambers_word.scrub import Scrubbed, scrubbed


def precedent_copy(package: bytes) -> Scrubbed:
    source = OfflineDocument(package)
    source.decide(Many(), accept=True)
    return scrubbed(source.save())
