"""The `markdown` view. Pending text is in CriticMarkup: `{--old--}{++new++}{>>who<<}`."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import groupby

from chambers_docedit.model.document import Document
from chambers_docedit.model.sections import heading_level, place_of
from chambers_docedit.model.text import kind_of, normalised, single_spaced
from chambers_docedit.review.stretches import disturbed_in
from chambers_docedit.views.block_map import opened_by
from chambers_docedit.views.margin import comment_lines, hidden_lines, suggestion_lines
from chambers_docedit.views.places import part_of
from chambers_word.fragments import from_text
from chambers_word.symbols import symbol_of
from chambers_word.tree import Node, Span, Suggestion, pending

_WRAPPERS = {"bold": "**", "italic": "*", "strike": "~~", "code": "`"}
_TAGS = {"underline": "u", "subscript": "sub", "superscript": "sup"}
# A contract's own text must not pass for a tracked change or a comment.
_MARKUP = re.compile(r"[*`]|~~|\{(?=\+\+|--|>>)|(?:(?<=\+\+)|(?<=--)|(?<=<<))\}")
_SIGN = re.compile("[*`~{}]")
_Look = tuple[tuple[str, ...], str | None]


def markdown_entries(document: Document, blocks: list[Node]) -> Iterator[tuple[Node, str]]:
    """A paragraph at a time, or a row where all of it is asked for."""
    wanted = set(blocks)
    part, table = "body", None
    for row, group in groupby(blocks, lambda block: _outer_row(document, block)):
        members = list(group)
        whole_row = row is not None and wanted.issuperset(row.blocks())
        for block in members[:1] if whole_row else members:
            own_table = (
                next(a for a in document.ancestors(row) if a.type == "table") if row and whole_row else None
            )
            text = "\n" if table and own_table is not table else ""
            if (own_part := part_of(document, block)) != part:
                text += f"[{own_part}]\n\n"
            if row and whole_row:
                text += _row(document, row, first=own_table is not table)
            elif line := _paragraph(document, block):
                text += _prefix(document, block) + line.replace("\n", "\\\n") + "\n\n"
            part, table = own_part, own_table
            yield block, text


def _outer_row(document: Document, block: Node) -> Node | None:
    rows = [each for each in document.ancestors(block) if each.type == "tableRow"]
    return rows[-1] if rows else None


def _row(document: Document, row: Node, *, first: bool) -> str:
    cells = [
        "<br>".join(filter(None, (_paragraph(document, block) for block in cell.blocks())))
        for cell in row.flow()
    ]
    line = "| " + " | ".join(cell.replace("|", "\\|").replace("\n", "<br>") for cell in cells) + " |\n"
    return line + ("|" + " --- |" * len(cells) + "\n" if first else "")


def _prefix(document: Document, block: Node) -> str:
    if level := heading_level(block):
        return "#" * min(level, 6) + " "
    place = place_of(document, block)
    return {"blockquote": "> ", "codeBlock": "    "}.get(
        kind_of(block), " " * min(place.level, 3) if place else ""
    )


def _paragraph(document: Document, block: Node) -> str:
    label = document.labels.get(block)
    notes = [
        *hidden_lines(document, block),
        *suggestion_lines(document, opened_by(document, block), with_text=False),
        *comment_lines(document, block),
    ]
    text = _inline(block).strip(" \n") + "".join(f"{{>>{_escaped(note)}<<}}" for note in notes)
    return " ".join(filter(None, [label and ("-" if label.bullet else label.text), text]))


def _inline(block: Node) -> str:
    shown = [span for span in block.spans if not span.atom or span.words or _placeholder(span)]
    if not any(span.suggestions for span in shown):
        return _styled(shown)
    disturbed = disturbed_in(block.spans)
    pieces = []
    for owners, stretch in groupby(shown, lambda span: {each.id: each.author for each in _tracking(span)}):
        for kinds, spans in groupby(stretch, lambda span: [each.kind for each in _tracking(span)]):
            text = _styled(spans)
            for kind in kinds[::-1]:
                text = f"{{++{text}++}}" if kind == "insert" else f"{{--{text}--}}"
            pieces.append(text)
        if owners:
            who = (
                f"{key} by {normalised(name)}{', disturbed' * (key in disturbed)}"
                for key, name in owners.items()
            )
            pieces.append(f"{{>>{_escaped('; '.join(who))}<<}}")
    return "".join(pieces)


def _tracking(span: Span) -> list[Suggestion]:
    return list(filter(None, (pending(span, "insert"), pending(span, "delete"))))


def _styled(spans: Iterable[Span]) -> str:
    pieces = []
    for (names, href), group in groupby(spans, _look):
        raw = "".join([span.words or _placeholder(span) if span.atom else span.text for span in group])
        text = "\n".join(map(single_spaced, raw.split("\n"))) if "\n" in raw else single_spaced(raw)
        text = _escaped(text)
        if not (names or href):
            pieces.append(text)
            continue
        core = wrapped = text.strip(" \n")
        for name in names:
            tag = _TAGS.get(name)
            wrapped = f"<{tag}>{wrapped}</{tag}>" if tag else f"{_WRAPPERS[name]}{wrapped}{_WRAPPERS[name]}"
        pieces.append(text.replace(core, f"[{wrapped}]({href})" if href else wrapped, 1) if core else text)
    return "".join(pieces)


def _look(span: Span) -> _Look:
    if span.atom and not span.words:
        return (), None
    href = span.marks["link"].get("href") if "link" in span.marks else None
    return _shown_marks(*span.marks), href if href and not href.startswith("#") else None


@lru_cache(maxsize=256)
def _shown_marks(*names: str) -> tuple[str, ...]:
    return tuple(name for name in (*_TAGS, *_WRAPPERS) if name in names)


def _placeholder(span: Span) -> str:
    """What stands for a note, a text box, a symbol, a picture or an equation."""
    if span.atom is None or not span.wordless_object:
        return ""
    if span.atom.attached:
        return "".join(f"[^{each}]" for each in span.atom.attached)
    if symbol := symbol_of(span):
        return f"[symbol: {symbol}]"
    start = span.atom.xml[:24]
    if "oMath" in start:
        symbols = " ".join(
            text for math in from_text(span.atom.xml) for text in math.itertext() if text.strip()
        )
        return f"[equation: {normalised(symbols)}]"
    return "[picture]" if re.search("drawing|pict|object|AlternateContent", start) else ""


def _escaped(text: str) -> str:
    return _MARKUP.sub(r"\\\g<0>", text) if _SIGN.search(text) else text
