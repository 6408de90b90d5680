"""Runs every check on a document."""

from typing import get_args

from chambers_docedit.engine.check.figures import check_figures
from chambers_docedit.engine.check.findings import Finding, FindingKind
from chambers_docedit.engine.check.placeholders import check_placeholders
from chambers_docedit.engine.check.references import check_references
from chambers_docedit.engine.check.terms import check_terms
from chambers_docedit.engine.model.document import EditableDocument
from chambers_word.document.text import text_of

_MAX_TEXT_LENGTH = 120


def check_document(document: EditableDocument) -> list[Finding]:
    """Returns the findings by kind, the most serious first, as if every suggestion were accepted."""
    texts = {block: text for block in document.blocks() if (text := text_of(block))}
    faults = [*check_placeholders(texts), *check_figures(texts)]
    # A drafting note will be deleted, so it neither defines nor uses anything. Nor does a template's tag.
    prose = dict(texts)
    for kind, block, start, end, _ in faults:
        if kind == "drafting_note" or texts[block][start] == "{":
            prose[block] = prose[block][:start] + " " * (end - start) + prose[block][end:]
    faults += (*check_references(document, prose), *check_terms(document, prose))
    kinds = get_args(FindingKind)
    order = {block: number for number, block in enumerate(texts)}
    return [
        Finding(
            kind,
            document.id_of(block),
            (block in document.labels and document.labels[block].full) or None,
            texts[block][start : min(end, start + _MAX_TEXT_LENGTH)],
            message,
        )
        for kind, block, start, end, message in sorted(
            dict.fromkeys(faults), key=lambda each: (kinds.index(each.kind), order[each.block], each.start)
        )
    ]
