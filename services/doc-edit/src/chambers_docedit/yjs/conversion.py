"""Converts Word files to Yjs and back. These functions take and return values that can be pickled."""

from copy import copy

from chambers_core.fingerprints import Ranges, take_fingerprints
from chambers_core.passages import Passage, PassageSpan
from chambers_docedit.engine.create.new_document import CreationReport, DocumentSpec, build_document
from chambers_docedit.engine.model.document import EditableDocument, open_file
from chambers_docedit.engine.review.comments import with_recommendations
from chambers_docedit.yjs.replica import Replica
from chambers_word.comments.model import find_explanations
from chambers_word.opc.archive import MEDIA_TYPES
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.rendering.classifier import author_kind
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
    return _save(file, Replica.load(updates, file.definitions).document, with_internal, author)


def export_with_fingerprints(
    package: bytes, updates: list[bytes], with_internal: bool, author: str, made_by_agent: bool
) -> tuple[bytes, dict[str, Ranges]]:
    """Also return the fingerprints of the sentences that were not in the document when it was added."""
    file = WordFile(package)
    document = Replica.load(updates, file.definitions).document
    contents = document.stories, document.comments
    stories, comments = set_author(*contents, author) if author else contents
    explanations = [
        Passage((PassageSpan(each.comment, author=each.author, author_kind=author_kind(each.source)),))
        for _, each in find_explanations(node for story in stories.values() for node in story.walk())
    ]
    found = take_fingerprints(explanations if with_internal else [])
    # The file may come back with its comments or without them.
    exported = copy(file)
    for kept in (comments, {}) if comments else ({},):
        exported.stories, exported.comments = stories, dict(kept)
        found |= take_fingerprints(markdown_passages(exported), all_by_agent=made_by_agent)
    if not made_by_agent:
        original = take_fingerprints(markdown_passages(file))
        found = {digest: ranges for digest, ranges in found.items() if digest not in original}
    return _save(file, document, with_internal, author), found


def list_digests(package: bytes) -> list[str]:
    """Return the digests of a Word file's sentences."""
    return list(take_fingerprints(markdown_passages(WordFile(package))))


def _save(file: WordFile, document: EditableDocument, with_internal: bool, author: str) -> bytes:
    contents = document.stories, document.comments
    if with_internal:
        contents = with_recommendations(document, file.comments)
    return file.save(*(set_author(*contents, author) if author else contents), with_internal=with_internal)


def media_type(file_name: str) -> str:
    return MEDIA_TYPES[file_name.rpartition(".")[2]]
