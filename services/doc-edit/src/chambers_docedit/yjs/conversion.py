"""Converts Word files to Yjs and back. These functions take and return values that can be pickled."""

from chambers_docedit.engine.create.new_document import (
    CreationReport,
    DocumentSpec,
    create_from_markdown,
    create_from_precedent,
)
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.review.comments import with_recommendations
from chambers_docedit.yjs.replica import Replica
from chambers_word.opc.archive import MEDIA_TYPES
from chambers_word.word_file import WordFile, set_author


def import_word_file(package: bytes) -> bytes:
    """Return the first Yjs update of this file's document."""
    file = WordFile(package)
    return Replica.from_document(EditableDocument(file.stories, file.definitions, file.comments)).first_update


def import_markdown(spec: DocumentSpec) -> tuple[bytes, bytes, CreationReport]:
    """Return a new document's Word file, first Yjs update and report."""
    package, document, report = create_from_markdown(spec)
    return package, Replica.from_document(document).first_update, report


def import_precedent(precedent: bytes, spec: DocumentSpec) -> tuple[bytes, bytes, CreationReport]:
    """Return the Word file, first Yjs update and report of a precedent's copy."""
    package, document, report = create_from_precedent(precedent, spec)
    return package, Replica.from_document(document).first_update, report


def export_word_file(package: bytes, updates: list[bytes], with_internal: bool, author: str) -> bytes:
    """Build the Word file. `author`, if given, becomes the author of all that was added in Chambers."""
    file = WordFile(package)
    document = Replica.load(updates, file.definitions).document
    contents = (
        with_recommendations(document, file.comments)
        if with_internal
        else (document.stories, document.comments)
    )
    return file.save(*(set_author(*contents, author) if author else contents), with_internal=with_internal)


def media_type(file_name: str) -> str:
    return MEDIA_TYPES[file_name.rpartition(".")[2]]
