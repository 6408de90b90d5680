"""Renders blocks as Markdown, with clause labels, tables and `{>>annotations<<}`, or as plain text."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby
from operator import attrgetter

from chambers_core.passages import Passage, PassageSpan, SpanState, marker, markup
from chambers_word.document.context import BlockContexts
from chambers_word.document.indexed import IndexedDocument
from chambers_word.document.proposals import disturbed_ids
from chambers_word.document.text import collapse_spaces, heading_level, kind_of, normalise_spaces
from chambers_word.formatting.symbols import symbol_text
from chambers_word.markup.wml import parse_fragment
from chambers_word.rendering.annotations import block_annotations, suggestions_outside_blocks
from chambers_word.rendering.classifier import LIVE, SpanClassifier, SpanType
from chambers_word.tree import Node, Span, Suggestion, accepted_text, find_suggestion
from chambers_word.word_file import WordFile

_PREFIXES = {"blockquote": "> ", "codeBlock": "    "}
_BEFORE_NEWLINE, _NEWLINE, _BEFORE_PIPE = re.compile("(?=\n)"), re.compile("\n"), re.compile(r"(?=\|)")
_BACKSLASH, _BLANK_LINE, _BULLET = markup("\\"), markup("\n\n"), markup("- ")
_TEXT = attrgetter("text")
_BREAK, _CELL_BORDER = markup("<br>"), markup(" | ")

_DELIMITERS = {
    "underline": ("<u>", "</u>"), "subscript": ("<sub>", "</sub>"), "superscript": ("<sup>", "</sup>"),
    "bold": ("**", "**"), "italic": ("*", "*"), "strike": ("~~", "~~"), "code": ("`", "`"),
}  # fmt: skip
"""Innermost first."""
_Delimiters = tuple[PassageSpan, PassageSpan]
_CRITIC_MARKUP = {"insert": ("{++", "++}"), "delete": ("{--", "--}")}
# A contract's own text must not look like a tracked change or a comment.
_ESCAPED = re.compile(r"(?=\*|`|~~|\{(?:\+\+|--|>>))|(?<=\+\+|--|<<)(?=\})")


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
        spans = [each for span in spans for each in _insert_markup(span, _BEFORE_NEWLINE, _BACKSLASH)]
    if level := heading_level(block):
        prefix = "#" * min(level, 6) + " "
    else:
        position = document.list_position(block)
        prefix = _PREFIXES.get(kind_of(block), " " * min(position.level, 3) if position else "")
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
    escaped = (each for span in spans for each in _insert_markup(span, _BEFORE_PIPE, _BACKSLASH))
    # The space keeps the words on the two sides of a line break apart once the markup is removed.
    return [each for s in escaped for each in _insert_markup(s, _NEWLINE, s._replace(text=" "), _BREAK)]


def _block_spans(document: IndexedDocument, block: Node, contexts: BlockContexts) -> list[PassageSpan]:
    """Its label, text and annotations. Empty if it has none of them."""
    context = contexts.of(block)
    classifier = SpanClassifier(block, context, document.definitions.styles)
    spans = _markdown_spans(block, classifier) if block.content else []
    for annotation in block_annotations(document, block, context, classifier, changes_shown=True):
        spans += _critic_comment(annotation)
    has_text = any(map(_TEXT, spans))
    label = document.labels.get(block)
    if label and label.bullet:
        return [_BULLET, *spans] if has_text else [markup("-")]
    if label and label.text:
        return [PassageSpan(label.text + " " * has_text), *spans]
    return spans if has_text else []


def plain_spans(block: Node, classifier: SpanClassifier) -> list[PassageSpan]:
    """They render as `text_of(block)`. A deletion or an object leaves an empty span in its place."""
    result: list[PassageSpan] = []
    after_space = True
    for (state, author, kind), spans in groupby(block.spans, classifier.classify):
        for is_object, alike in groupby(spans, lambda span: span.is_textless_object):
            if is_object:
                result += [each._replace(text="") for span in alike for each in _object(span, classifier)]
                continue
            text = collapse_spaces(accepted_text(alike))
            text = text.lstrip(" ") if after_space else text
            after_space = text.endswith(" ") if text else after_space
            result.append(PassageSpan(text, state, author, kind))
    return _stripped(result)


def _markdown_spans(block: Node, classifier: SpanClassifier) -> list[PassageSpan]:
    """Pending changes are in CriticMarkup: `{--old--}{++new++}{>>s1 by Ada<<}`."""
    if not block.has_suggestions:
        return _stripped(_formatted(block.spans, classifier))
    result: list[PassageSpan] = []
    visible = [span for span in block.spans if span.plain_text or _object(span, classifier)]
    flags = dict.fromkeys(disturbed_ids(block.spans), ", disturbed")
    for authors, group in groupby(visible, lambda span: {each.id: each.author for each in _changes(span)}):
        for kinds, spans in groupby(group, lambda span: [each.kind for each in _changes(span)]):
            result += [markup(_CRITIC_MARKUP[kind][0]) for kind in kinds]
            result += _formatted(spans, classifier)
            result += [markup(_CRITIC_MARKUP[kind][1]) for kind in reversed(kinds)]
        if authors:
            names = (f"{key} by {normalise_spaces(by)}{flags.get(key, '')}" for key, by in authors.items())
            result += _critic_comment([markup("; ".join(names))])
    return _stripped(result)


def _critic_comment(spans: Iterable[PassageSpan]) -> list[PassageSpan]:
    return [markup("{>>"), *(each for span in spans for each in _escaped(span.text, span[1:])), markup("<<}")]


def _changes(span: Span) -> list[Suggestion]:
    return list(filter(None, (find_suggestion(span, "insert"), find_suggestion(span, "delete"))))


def _formatted(spans: Iterable[Span], classifier: SpanClassifier) -> list[PassageSpan]:
    """Neighbours with the same marks and type share one pair of delimiters."""
    result: list[PassageSpan] = []
    gathered, delimiters, span_type = "", None, LIVE
    for span in spans:
        text, marks, _, atom = span
        if atom and not span.plain_text:
            if placeholder := _object(span, classifier):
                result += _delimited(gathered, delimiters, span_type) + placeholder
                gathered = ""
            continue
        own_delimiters, own_type = _delimiters(*marks), classifier.classify(span)
        if "link" in marks and (href := marks["link"].get("href")) and not href.startswith("#"):
            opening, closing = (each.text for each in own_delimiters) if own_delimiters else ("", "")
            own_delimiters = markup(f"[{opening}"), markup(f"{closing}]({href})")
        if own_delimiters != delimiters or own_type != span_type:
            if gathered:
                result += _delimited(gathered, delimiters, span_type)
            gathered, delimiters, span_type = "", own_delimiters, own_type
        gathered += text
    return result + _delimited(gathered, delimiters, span_type)


@lru_cache(maxsize=256)
def _delimiters(*names: str) -> _Delimiters | None:
    if not (pairs := [pair for name, pair in _DELIMITERS.items() if name in names]):
        return None
    openings, closings = zip(*pairs, strict=True)
    return markup("".join(reversed(openings))), markup("".join(closings))


def _delimited(text: str, delimiters: _Delimiters | None, span_type: SpanType) -> list[PassageSpan]:
    text = "\n".join(map(collapse_spaces, text.split("\n"))) if "\n" in text else collapse_spaces(text)
    if not delimiters or not (inner := text.strip(" \n")):
        return _escaped(text, span_type) if text else []
    spans = [delimiters[0], *_escaped(inner, span_type), delimiters[1]]
    if len(inner) == len(text):
        return spans
    # Markdown needs the spaces at either end outside the delimiters.
    before, _, after = text.partition(inner)
    return [*_delimited(before, None, span_type), *spans, *_delimited(after, None, span_type)]


def _stripped(spans: list[PassageSpan]) -> list[PassageSpan]:
    """Removes the spaces and line breaks at both ends, in place. An empty span stays: it may end a quote."""
    for order, strip in ((range(len(spans)), str.lstrip), (range(len(spans) - 1, -1, -1), str.rstrip)):
        for at in order:
            if (text := strip(spans[at].text, " \n")) != spans[at].text:
                spans[at] = spans[at]._replace(text=text)
            if text:
                break
    return spans


def _escaped(text: str, span_type: SpanType) -> list[PassageSpan]:
    span = PassageSpan(text, *span_type)
    if "*" in text or "{" in text or "}" in text or "`" in text or "~" in text:
        return list(_insert_markup(span, _ESCAPED, _BACKSLASH))
    return [span]


def _insert_markup(span: PassageSpan, pattern: re.Pattern[str], *added: PassageSpan) -> Iterator[PassageSpan]:
    """Splits the span at each match of `pattern`, and puts `added` in place of the match."""
    first, *rest = pattern.split(span.text)
    yield span._replace(text=first)
    for text in rest:
        yield from added
        yield span._replace(text=text)


def _object(span: Span, classifier: SpanClassifier) -> list[PassageSpan]:
    """The placeholder for a note's reference, a text box, a symbol, an equation or a picture."""
    if span.atom is None or not span.is_textless_object:
        return []
    if span.atom.attached:
        return [markup("".join(f"[^{each}]" for each in span.atom.attached))]
    start = span.atom.xml[:24]
    if symbol := symbol_text(span):
        text = f"[symbol: {symbol}]"
    elif "oMath" in start:
        parts = (part for math in parse_fragment(span.atom.xml) for part in math.itertext() if part.strip())
        text = f"[equation: {normalise_spaces(' '.join(parts))}]"
    elif re.search("drawing|pict|object|AlternateContent", start):
        text = "[picture]"
    else:
        return []
    span_type = classifier.classify(span)
    return _escaped(text, span_type if span_type[0] is SpanState.DELETED else marker(text)[1:])
