"""A Word file as it would read with every change accepted, and with nothing that does not show."""

from chambers_docedit.offline import OfflineDocument
from chambers_docedit.review.choice import Many
from chambers_word.scrub import Scrubbed, scrubbed


def clean_copy(package: bytes) -> Scrubbed:
    source = OfflineDocument(package)
    source.decide(Many(), accept=True)
    return scrubbed(source.save())
