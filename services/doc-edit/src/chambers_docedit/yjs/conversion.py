"""Converts Word files to Yjs. These functions take and return values that can be pickled."""

from typing import NamedTuple

from chambers_core.fingerprints import take_fingerprints
from chambers_docedit.engine.create.new_document import CreationReport, DocumentSpec, build_document
from chambers_docedit.engine.model.document import EditableDocument, open_file
from chambers_docedit.yjs.replica import Replica
from chambers_word.opc.archive import MEDIA_TYPES
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile


class Imported(NamedTuple):
    extension: str
    first_update: bytes
    document: EditableDocument | None
    """The tree that the update holds. Sending it back from a worker process would be slow."""


def import_word_file(package: bytes, with_document: bool) -> Imported:
    file, document = open_file(package)
    update = Replica.from_document(document).first_update
    return Imported(file.package.extension, update, document if with_document else None)


def import_new_document(
    precedent: bytes | None, spec: DocumentSpec
) -> tuple[bytes, str, bytes, CreationReport]:
    """Return a new document's Word file, its extension, first Yjs update and report."""
    package, document, report = build_document(precedent, spec)
    return (
        package,
        document.definitions.package.extension,
        Replica.from_document(document).first_update,
        report,
    )


def list_digests(package: bytes) -> list[str]:
    """Return the digests of a Word file's sentences."""
    return list(take_fingerprints(markdown_passages(WordFile(package))))


def media_type(file_name: str) -> str:
    return MEDIA_TYPES[file_name.rpartition(".")[2]]
