"""The engine on an open document, as doc-edit holds one."""

from typing import Any

from bench.harness.contracts import EDITS, new_words, old_words
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.planner.batch import plan_batch
from chambers_docedit.engine.planner.request import Author, parse_request, revision_date
from chambers_docedit.engine.planner.results import CommandResult
from chambers_docedit.yjs.replica import Replica
from chambers_word.document.text import SHORT_HASH, hash_of
from chambers_word.tree import SuggestionSource
from chambers_word.word_file import WordFile

_LAWRENCE = Author("Lawrence", SuggestionSource.AGENT, lambda suggestion: not suggestion.imported)


def opened(data: bytes) -> Replica:
    file = WordFile(data)
    return Replica.from_document(EditableDocument(file.stories, file.definitions, file.comments))


def fifty_edits(document: EditableDocument) -> list[dict[str, Any]]:
    """As an agent sends them after reading the map."""
    blocks = [block for block, text in document.folded.items() if "is due within 14 days" in text]
    blocks.sort(key=document.position)
    return [
        {
            "type": "edit",
            "block_id": document.id_of(block),
            "expected_block_hash": hash_of(block)[:SHORT_HASH],
            "find": old_words(number),
            "replace": new_words(number),
            "explanation": "Gives the Customer a month to pay.",
        }
        for number, block in zip(range(EDITS), blocks, strict=True)
    ]


def send(replica: Replica, commands: list[dict[str, Any]]) -> list[CommandResult]:
    """Validate, plan, and write one Yjs update."""
    planned = plan_batch(
        replica.document, parse_request({"commands": commands}), _LAWRENCE, version="", date=revision_date()
    )
    if planned.change:
        replica.apply(planned.change)
    return planned.results
