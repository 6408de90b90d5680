"""Converts Word files to Yjs and back. These functions take and return values that can be pickled."""

from chambers_docedit.engine.create.new_document import CreationReport, DocumentSpec, build_document
from chambers_docedit.engine.model.document import open_file
from chambers_docedit.engine.review.comments import with_recommendations
from chambers_docedit.yjs.replica import Replica
from chambers_word.opc.archive import MEDIA_TYPES
from chambers_word.word_file import WordFile, set_author


def import_word_file(package: bytes) -> bytes:
    """Return the first Yjs update of this file's document."""
    return Replica.from_document(open_file(package)[1]).first_update


def import_new_document(precedent: bytes | None, spec: DocumentSpec) -> tuple[bytes, bytes, CreationReport]:
    """Return a new document's Word file, first Yjs update and report."""
    package, document, report = build_document(precedent, spec)
    return package, Replica.from_document(document).first_update, report


def export_word_file(package: bytes, updates: list[bytes], with_internal: bool, author: str) -> bytes:
    """Build the Word file. `author`, if given, becomes the author of all that was added in Chambers."""
    file = WordFile(package)
    document = Replica.load(updates, file.definitions).document
    contents = document.stories, document.comments
    if with_internal:
        contents = with_recommendations(document, file.comments)
    return file.save(*(set_author(*contents, author) if author else contents), with_internal=with_internal)


def media_type(file_name: str) -> str:
    return MEDIA_TYPES[file_name.rpartition(".")[2]]
