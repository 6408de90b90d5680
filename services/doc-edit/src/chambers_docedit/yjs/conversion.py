"""Word files to Yjs and back. Bytes in and bytes out, so that a worker process can do it."""

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.review.comments import with_recommendations
from chambers_docedit.yjs.replica import Replica
from chambers_word.opc.file_types import MEDIA_TYPES
from chambers_word.word_file import WordFile, set_author


def import_word_file(package: bytes) -> bytes:
    """The first Yjs update of this file's document."""
    file = WordFile(package)
    return Replica.of(EditableDocument(file.stories, file.definitions, file.comments)).first_update


def export_word_file(package: bytes, updates: list[bytes], with_internal: bool, author: str) -> bytes:
    """`author`, if given, is put on all that was made here."""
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
