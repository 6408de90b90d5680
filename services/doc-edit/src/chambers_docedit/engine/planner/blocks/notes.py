"""Builds footnotes and endnotes in the document's note style, and finds the footnotes in Markdown."""

import re
from collections.abc import Iterable
from textwrap import dedent
from typing import Literal, NamedTuple

from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.moves import is_live
from chambers_docedit.engine.model.new_text import (
    clean_template,
    is_all_hidden,
    without_range_marks,
)
from chambers_docedit.engine.planner.blocks import templates
from chambers_docedit.engine.planner.blocks.copier import STORIES, new_attachment_id
from chambers_docedit.engine.planner.blocks.markdown import MarkdownParagraph, parse_markdown
from chambers_docedit.engine.planner.results import invalid, unsupported
from chambers_word.document.text import splice_spans, text_of
from chambers_word.formatting.runs import set_run_properties
from chambers_word.tree import (
    BODY,
    OBJECT_CHAR,
    Atom,
    AtomRole,
    Marks,
    Node,
    Span,
    accepted_text,
    merge_spans,
)

NoteKind = Literal["footnote", "endnote"]

_LABEL = r"\[\^([^\s\[\]]{1,40})\]"
_REFERENCE = re.compile(_LABEL)
# A definition continues over indented lines, and over those that follow it with no blank line between.
_DEFINITION = re.compile(rf"^ {{0,3}}{_LABEL}:(.*)((?:\n(?!\[\^)\S.*|\n+[ \t]+\S.*)*)", re.MULTILINE)
_MAX_SIZE = 9.0


class _NoteStyle(NamedTuple):
    paragraph: Node
    """The template for a note's text."""
    reference: Marks
    number: Marks
    separator: str


class NoteBuilder:
    """Builds the notes that are anchored in or beside `block`."""

    def __init__(self, document: EditableDocument, block: Node, taken_ids: set[str]) -> None:
        self._document, self._block, self._taken_ids = document, block, taken_ids
        self._styles: dict[NoteKind, _NoteStyle] = {}
        self.attachments: list[tuple[str, Node]] = []
        """The new notes, each with the name of its story."""

    def add(self, kind: NoteKind, markdown: str) -> Span:
        """Builds a note, and returns the reference to it."""
        if self._document.story_of(self._block) is not self._document.stories[BODY]:
            raise unsupported("Word allows no note in a header, a footer, a text box or another note")
        items = parse_markdown(markdown)
        texts = [each.spans for each in items if isinstance(each, MarkdownParagraph) and not each.lists]
        if len(texts) < len(items) or _REFERENCE.search(markdown):
            raise invalid("markdown", "a note has only paragraphs, with no list, table or note in them")
        if kind not in self._styles:
            self._styles[kind] = self._existing_style(kind) or self._default_style(kind)
        style, styles = self._styles[kind], self._document.definitions.styles
        attrs = templates.paragraph_format_of(style.paragraph)
        blocks = [templates.paragraph_like(styles, attrs, spans, style.paragraph) for spans in texts]
        own_number = Span(OBJECT_CHAR, style.number, (), Atom(AtomRole.OBJECT, f"<w:{kind}Ref/>"))
        gap = templates.paragraph_like(styles, attrs, (Span(style.separator, {}),), style.paragraph)
        blocks[0].content = merge_spans((own_number, *gap.spans, *blocks[0].spans))
        note_id = new_attachment_id(self._document, kind, self._taken_ids)
        number = f'w:id="{note_id.partition("-")[2]}"'
        note = Node("note", {"id": note_id, "word": f"<w:{kind} {number}/>"}, blocks)
        self.attachments.append((STORIES[kind], note))
        atom = Atom(AtomRole.OBJECT, f"<w:{kind}Reference {number}/>", (note_id,))
        return Span(OBJECT_CHAR, style.reference, (), atom)

    def replace_references(self, nodes: Iterable[Node], definitions: dict[str, str]) -> None:
        """Turns each `[^1]` in these new nodes into a footnote."""
        unused = dict(definitions)
        for block in (each for node in nodes for each in node.blocks()):
            splices = []
            for found in _REFERENCE.finditer("".join(span.text for span in block.spans)):
                if found[1] not in definitions:
                    raise invalid("markdown", f"{found[0]} has no text; add a line “{found[0]}: The text.”")
                unused.pop(found[1], None)
                splices.append((*found.span(), (self.add("footnote", definitions[found[1]]),)))
            block.content = merge_spans(splice_spans(block.spans, splices))
        if unused:
            raise invalid("markdown", f"nothing refers to the footnote [^{next(iter(unused))}]")

    def _existing_style(self, kind: NoteKind) -> _NoteStyle | None:
        """The look of the document's first ordinary note."""
        document, styles = self._document, self._document.definitions.styles
        for block in document.stories[BODY].blocks() if STORIES[kind] in document.stories else ():
            for reference in filter(is_live, block.spans):
                if not (reference.atom and reference.atom.xml.startswith(f"<w:{kind}Reference")):
                    continue
                note = document.find(next(iter(reference.atom.attached), ""))
                first = note and next(note.blocks(), None)
                if not first or not text_of(first) or is_all_hidden(styles, first):
                    continue
                first = clean_template(styles, first)
                if number := next((span for span in first.spans if span.is_note_number), None):
                    separator = "\t" if accepted_text(first.spans).startswith("\t") else " "
                    return _NoteStyle(
                        first,
                        without_range_marks(reference.marks),
                        without_range_marks(number.marks),
                        separator,
                    )
        return None

    def _default_style(self, kind: NoteKind) -> _NoteStyle:
        """Word's built-in styles if the file has them, or else small text in the typeface of the block."""
        styles = self._document.definitions.styles
        fonts = (each.marks.get("textStyle", {}).get("fontFamily") for each in self._block.spans)
        font = next(filter(None, fonts), None)
        by_style = styles.run_property("rFonts", self._block.attrs.get("styleId"))
        if not font and isinstance(by_style, str) and by_style != styles.run_property("rFonts", None):
            font = by_style
        marks: Marks = {"textStyle": {"fontFamily": font}} if font else {}
        text_style, number_style = styles.id_of(f"{kind} text"), styles.id_of(f"{kind} reference")
        # A note is never larger than the text that cites it.
        size = str(round(2 * min(_MAX_SIZE, templates.font_size(styles, self._block))))
        small = marks if text_style else set_run_properties(marks, {"sz": size, "szCs": size})
        raised = {"rStyle": number_style} if number_style else {"vertAlign": "superscript"}
        attrs = {"styleId": text_style} if text_style else {"spaceAfter": 0.0}
        paragraph = Node("paragraph", attrs, [], (Span("Text", small),))
        return _NoteStyle(
            paragraph, set_run_properties(marks, raised), set_run_properties(small, raised), " "
        )


def split_footnotes(markdown: str) -> tuple[str, dict[str, str]]:
    """Returns the Markdown without its `[^1]: text` lines, and the text of each by its label."""
    definitions: dict[str, str] = {}
    for label, first_line, rest in _DEFINITION.findall(markdown):
        if label in definitions:
            raise invalid("markdown", f"the footnote [^{label}] has two texts")
        definitions[label] = first_line.strip() + dedent(rest)
    return _DEFINITION.sub("", markdown), definitions
