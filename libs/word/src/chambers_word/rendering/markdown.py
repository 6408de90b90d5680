"""A document as Markdown: paragraphs, clause labels and tables, with annotations as `{>>notes<<}`."""

import re
from collections.abc import Iterator
from itertools import groupby
from operator import attrgetter

from chambers_core.passages import Passage, PassageSpan, marker, markup
from chambers_word.document.context import BlockContexts
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.text import heading_level, kind_of
from chambers_word.rendering.annotations import block_annotations, suggestions_outside_blocks
from chambers_word.rendering.classifier import SpanClassifier
from chambers_word.rendering.inline import critic_comment, insert_markup, markdown_spans
from chambers_word.tree import Node
from chambers_word.word_file import WordFile

_PREFIXES = {"blockquote": "> ", "codeBlock": "    "}
_BEFORE_NEWLINE, _NEWLINE, _BEFORE_PIPE = re.compile("(?=\n)"), re.compile("\n"), re.compile(r"(?=\|)")
_BACKSLASH, _BLANK_LINE, _BULLET = markup("\\"), markup("\n\n"), markup("- ")
_TEXT = attrgetter("text")
_BREAK, _CELL_BORDER = markup("<br>"), markup(" | ")


def markdown_passages(word_file: WordFile) -> Iterator[Passage]:
    """A whole file. Each block is a passage, whose anchor is the block's id."""
    document = IndexedDocument(word_file.stories, word_file.definitions, word_file.comments)
    for _, passages in markdown_entries(document, list(document.blocks())):
        yield from passages
    if ending := suggestions_outside_blocks(document):
        yield Passage((markup(ending),))


def markdown_entries(document: IndexedDocument, blocks: list[Node]) -> Iterator[tuple[Node, list[Passage]]]:
    """One entry for each paragraph, or for each table row whose blocks are all among `blocks`."""
    contexts = BlockContexts(document)
    part, open_table = "body", None
    for row, group in groupby(blocks, lambda block: contexts.of(block).row):
        members = list(group)
        cells = [list(cell.blocks()) for cell in row.flow()] if row else []
        whole_row = sum(map(len, cells)) == len(members)
        for block in members[:1] if whole_row else members:
            context = contexts.of(block)
            table = context.table if whole_row else None
            passages = [Passage((markup("\n"),))] if open_table and table is not open_table else []
            if context.part != part:
                passages.append(Passage((marker(f"[{context.part}]\n\n"),)))
            if whole_row:
                passages += _row(document, cells, contexts, is_first=table is not open_table)
            elif spans := _block_spans(document, block, contexts):
                passages.append(_paragraph(document, block, spans))
            part, open_table = context.part, table
            yield block, passages


def _paragraph(document: IndexedDocument, block: Node, spans: list[PassageSpan]) -> Passage:
    if "\n" in "".join(map(_TEXT, spans)):
        spans = [each for span in spans for each in insert_markup(span, _BEFORE_NEWLINE, _BACKSLASH)]
    if level := heading_level(block):
        prefix = "#" * min(level, 6) + " "
    else:
        place = document.list_position(block)
        prefix = _PREFIXES.get(kind_of(block), " " * min(place.level, 3) if place else "")
    return document.passage(block, [markup(prefix), *spans, _BLANK_LINE] if prefix else [*spans, _BLANK_LINE])


def _row(
    document: IndexedDocument, cells: list[list[Node]], contexts: BlockContexts, *, is_first: bool
) -> list[Passage]:
    """A quote may run along a row."""
    passages: list[Passage] = []
    separators = [markup("| ")]
    for number, cell in enumerate(cells):
        separators += [_CELL_BORDER] * (number > 0)
        filled = ((block, spans) for block in cell if (spans := _block_spans(document, block, contexts)))
        for line, (block, spans) in enumerate(filled):
            separators += [_BREAK] * (line > 0)
            passages.append(document.passage(block, separators + _within_cell(spans), continues=True))
            separators = []
    rule = "|" + " --- |" * len(cells) + "\n" if is_first else ""
    if passages:
        passages[-1] = passages[-1]._replace(continues=False)
    return [*passages, Passage((*separators, markup(f" |\n{rule}")))]


def _within_cell(spans: list[PassageSpan]) -> list[PassageSpan]:
    text = "".join(map(_TEXT, spans))
    if "|" not in text and "\n" not in text:
        return spans
    escaped = (each for span in spans for each in insert_markup(span, _BEFORE_PIPE, _BACKSLASH))
    # The space keeps the words on the two sides of a line break apart once the markup is removed.
    return [
        each for span in escaped for each in insert_markup(span, _NEWLINE, span._replace(text=" "), _BREAK)
    ]


def _block_spans(document: IndexedDocument, block: Node, contexts: BlockContexts) -> list[PassageSpan]:
    """Its label, text and annotations. Empty if it has none of them."""
    context = contexts.of(block)
    classifier = SpanClassifier(block, context, document.definitions.styles)
    spans = markdown_spans(block, classifier) if block.content else []
    for annotation in block_annotations(document, block, context, classifier, changes_shown=True):
        spans += critic_comment(annotation)
    has_text = any(map(_TEXT, spans))
    label = document.labels.get(block)
    if label and label.bullet:
        return [_BULLET, *spans] if has_text else [markup("-")]
    if label and label.text:
        return [PassageSpan(label.text + " " * has_text), *spans]
    return spans if has_text else []
