"""Sets Markdown as a new document's own text. It is not tracked: there is nothing to compare it with."""

from chambers_core.errors import Invalid
from chambers_docedit.engine.model.change import DocumentChange
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.model.steps import InsertNodes, RemoveNode
from chambers_docedit.engine.model.text import PLACEHOLDER, find_placeholders
from chambers_docedit.engine.planner.blocks.builder import BlockBuilder
from chambers_docedit.engine.planner.blocks.markdown import parse_markdown
from chambers_docedit.engine.planner.blocks.operations import assign_ids, pad_tables
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.results import CommandError
from chambers_docedit.engine.planner.text.new_text import inherit_marks, is_visible
from chambers_word.document.text import text_of
from chambers_word.ids import BlockIds
from chambers_word.opc.builder import blank_file
from chambers_word.tree import BODY, AtomRole, Attrs, Node, merge_attrs
from chambers_word.word_file import WordFile

_SPACE_AFTER = 10.0


def from_nothing(markdown: str) -> bytes:
    file = WordFile(blank_file())
    document = EditableDocument(file.stories, file.definitions, file.comments)
    _set(document, next(document.stories[BODY].blocks()), markdown)
    return file.save(document.stories)


def with_body(package: bytes, markdown: str) -> bytes:
    """The file with `markdown` in place of its paragraph `{body}`."""
    file = WordFile(package)
    document = EditableDocument(file.stories, file.definitions, file.comments)
    found = [
        block
        for block in document.blocks()
        for each in find_placeholders(block)
        if each.name == "body" and "{" in text_of(block)
    ]
    if not found:
        raise Invalid("The source has no {body}; leave out markdown, and add to the copy with `edit`.")
    if len(found) > 1 or not PLACEHOLDER.fullmatch(text_of(found[0])):
        raise Invalid(
            "The source must have {body} once, as a paragraph of its own; fill it through `fields` instead."
        )
    _set(document, found[0], markdown)
    return file.save(document.stories)


def _set(document: EditableDocument, slot: Node, markdown: str) -> None:
    # A letterhead's logo may be anchored to this paragraph, and its section may end here.
    staying = tuple(
        span for span in slot.spans if span.atom and span.atom.role in (AtomRole.OBJECT, AtomRole.ANCHOR)
    )
    section = slot.attrs.get("wordSection")
    if words := list(filter(is_visible, slot.spans)):
        document.replace(
            slot, Node(slot.type, _spaced(document, slot.attrs), [], tuple(inherit_marks("Text.", words)))
        )
    try:
        labels = TypedLabelRemover(document, slot, before=True)
        nodes = BlockBuilder(document, slot, "body", labels, exactly=True).build(parse_markdown(markdown))
    except CommandError as refusal:
        raise Invalid(f"The create is wrong ({refusal.message}).") from None
    nodes = pad_tables(
        nodes, next(document.before(slot), None), None if section else next(document.after(slot), None)
    )
    assign_ids(nodes, BlockIds(document))
    first = next(nodes[0].blocks())
    first.content = staying + first.spans
    nodes[-1].attrs = merge_attrs(nodes[-1].attrs, {"wordSection": section})
    document.apply(DocumentChange(document, [InsertNodes(slot, tuple(nodes)), RemoveNode(slot)]))


def _spaced(document: EditableDocument, attrs: Attrs) -> Attrs:
    """A letterhead's lines are often set solid, as suits an address. Paragraphs would run together."""
    styles, style_id = document.definitions.styles, attrs.get("styleId")
    before = attrs.get("spaceBefore", styles.space(style_id, "before"))
    after = attrs.get("spaceAfter", styles.space(style_id, "after"))
    return attrs if before or after else {**attrs, "spaceAfter": _SPACE_AFTER}
