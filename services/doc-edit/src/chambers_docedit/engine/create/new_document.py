"""Builds a new document: copies its source, writes its Markdown and fills its placeholders."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from chambers_core.errors import Invalid
from chambers_docedit.engine.create.copies import CleanupCounts, PrecedentCopy, copy_precedent
from chambers_docedit.engine.model.document import EditableDocument, open_file
from chambers_docedit.engine.model.new_text import inherit_marks, is_visible
from chambers_docedit.engine.model.steps import AddAttachment, DocumentChange, InsertNodes, RemoveNode
from chambers_docedit.engine.model.text import PLACEHOLDER, Placeholder, find_placeholders, placeholder_key
from chambers_docedit.engine.model.word_diff import TextHunk
from chambers_docedit.engine.planner.blocks.markdown import BlockBuilder, parse_markdown
from chambers_docedit.engine.planner.blocks.notes import NoteBuilder, split_footnotes
from chambers_docedit.engine.planner.blocks.operations import assign_ids, pad_tables
from chambers_docedit.engine.planner.blocks.typed_labels import TypedLabelRemover
from chambers_docedit.engine.planner.context import BatchContext, CommandContext
from chambers_docedit.engine.planner.request import Author, EditRequest, revision_date
from chambers_docedit.engine.planner.results import CommandError
from chambers_docedit.engine.planner.targets import TargetResolver
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.document.text import text_of
from chambers_word.ids import BlockIds, suggestion_id
from chambers_word.opc.builder import blank_file
from chambers_word.tree import BODY, AtomRole, Attrs, Node, SuggestionSource, merge_attrs

_SPACE_AFTER = 10.0
_MAX_PLACEHOLDERS_REPORTED = 200
_MAX_NAME_LENGTH = 200
_MAX_UNKNOWN_KEYS_REPORTED = 10


class DocumentSpec(NamedTuple):
    markdown: str | None
    fields: Mapping[str, str]
    author: str
    source: SuggestionSource


class CreationReport(NamedTuple):
    """What the caller is told. It holds plain values, so that a worker process can return it."""

    filled: dict[str, list[str]]
    """The ids of the suggestions that fill each key of `fields`."""
    explanations: list[str]
    placeholders_left: dict[str, int]
    """How many of each placeholder are still to fill."""
    omitted: list[str]
    barely_visible: list[str]
    cleanup: CleanupCounts


class NewDocument(NamedTuple):
    package: bytes
    """The Word file before its placeholders are filled."""
    document: EditableDocument
    report: CreationReport


def build_document(precedent: bytes | None, spec: DocumentSpec) -> NewDocument:
    if precedent is None:
        return _fill(PrecedentCopy(markdown_to_word(spec.markdown or ""), [], [], CleanupCounts()), spec)
    copy = copy_precedent(precedent)
    if spec.markdown:
        copy = copy._replace(data=_replace_body_placeholder(copy.data, spec.markdown))
    return _fill(copy, spec)


def markdown_to_word(markdown: str) -> bytes:
    file, document = open_file(blank_file())
    _write_markdown(document, next(document.stories[BODY].blocks()), markdown)
    return file.save(document.stories)


def _replace_body_placeholder(data: bytes, markdown: str) -> bytes:
    file, document = open_file(data)
    found = [
        block
        for block in document.blocks()
        for placeholder in find_placeholders(block)
        if placeholder.name == "body" and "{" in text_of(block)
    ]
    if not found:
        raise Invalid("The source has no {body}; leave out markdown, and add to the copy with `edit`.")
    if len(found) > 1 or not PLACEHOLDER.fullmatch(text_of(found[0])):
        raise Invalid(
            "The source must have {body} once, as a paragraph of its own; fill it through `fields` instead."
        )
    _write_markdown(document, found[0], markdown)
    return file.save(document.stories)


def _write_markdown(document: EditableDocument, slot: Node, markdown: str) -> None:
    """Replaces the paragraph `slot`. The change is not tracked, because there is no earlier text."""
    # A letterhead's logo may be anchored to this paragraph, and its section may end here.
    anchored = tuple(
        span for span in slot.spans if span.atom and span.atom.role in (AtomRole.OBJECT, AtomRole.ANCHOR)
    )
    section = slot.attrs.get("wordSection")
    if words := list(filter(is_visible, slot.spans)):
        attrs = _with_spacing(document, slot.attrs)
        document.replace(slot, Node(slot.type, attrs, [], tuple(inherit_marks("Text.", words))))
    try:
        labels = TypedLabelRemover(document, slot, before=True)
        markdown, footnotes = split_footnotes(markdown)
        nodes = BlockBuilder(document, slot, "body", labels, exactly=True).build(parse_markdown(markdown))
        notes = NoteBuilder(document, slot, set())
        notes.replace_references(nodes, footnotes)
    except CommandError as error:
        raise Invalid(f"The create request is invalid ({error.message}).") from None
    following = None if section else next(document.after(slot), None)
    nodes = pad_tables(nodes, next(document.before(slot), None), following)
    assign_ids(
        [*nodes, *(block for _, note in notes.attachments for block in note.children)], BlockIds(document)
    )
    first = next(nodes[0].blocks())
    first.content = anchored + first.spans
    nodes[-1].attrs = merge_attrs(nodes[-1].attrs, {"wordSection": section})
    added = (AddAttachment(*each) for each in notes.attachments)
    document.apply(DocumentChange(document, [InsertNodes(slot, tuple(nodes)), RemoveNode(slot), *added]))


def _with_spacing(document: EditableDocument, attrs: Attrs) -> Attrs:
    """A letterhead often has no paragraph spacing. That suits an address, but not the body of a letter."""
    styles, style_id = document.definitions.styles, attrs.get("styleId")
    before = attrs.get("spaceBefore", styles.space(style_id, "before"))
    after = attrs.get("spaceAfter", styles.space(style_id, "after"))
    return attrs if before or after else {**attrs, "spaceAfter": _SPACE_AFTER}


def _fill(copy: PrecedentCopy, spec: DocumentSpec) -> NewDocument:
    """Fills each placeholder as a separate suggestion, so that `refine` can change it."""
    _, document = open_file(copy.data)
    placeholders = [each for block in document.blocks() for each in find_placeholders(block)]
    keys = _match_keys(spec.fields, placeholders)
    author = Author(spec.author, spec.source, lambda _: False)
    targets = TargetResolver(document, EditRequest.model_construct(commands=[]))
    batch = BatchContext(document, targets, author, revision_date(), "r1", False, BlockIds(document))
    filled: dict[str, list[str]] = {}
    unfilled: Counter[str] = Counter()
    last: Placeholder | None = None
    for placeholder in placeholders:
        if last and last.block is placeholder.block and placeholder.start < last.end:
            continue
        key = keys.get(placeholder_key(placeholder.name))
        new_id = suggestion_id(len(batch.planned) + 1)
        ctx = CommandContext(batch, len(batch.planned), new_id, f"Fills in {placeholder.name}.")
        if key is not None and _try_replace(ctx, placeholder, spec.fields[key]):
            batch.add(ctx)
            filled.setdefault(key, []).append(new_id)
            last = placeholder
        else:
            unfilled[placeholder.name[:_MAX_NAME_LENGTH]] += 1
    explanations = [ctx.explanation for ctx in batch.planned]
    document.apply(DocumentChange(document, [step for ctx in batch.planned for step in ctx.steps]))
    batch.close()
    left = dict(list(unfilled.items())[:_MAX_PLACEHOLDERS_REPORTED])
    report = CreationReport(filled, explanations, left, copy.omitted, copy.barely_visible, copy.cleanup)
    return NewDocument(copy.data, document, report)


def _match_keys(fields: Mapping[str, str], placeholders: list[Placeholder]) -> dict[str, str]:
    """Maps each normalised key to the key as it was given. Every key must name a placeholder."""
    keys = {placeholder_key(key): key for key in fields}
    if len(keys) < len(fields):
        raise Invalid("Two keys of `fields` name one placeholder; send each once.")
    names = {placeholder_key(each.name) for each in placeholders}
    if unknown := [key[:80] for name, key in keys.items() if name not in names]:
        listed = ", ".join(map(repr, unknown[:_MAX_UNKNOWN_KEYS_REPORTED]))
        rest = unknown[_MAX_UNKNOWN_KEYS_REPORTED:]
        raise Invalid(
            f"The source has no placeholder for {listed}{f' and {len(rest)} more' if rest else ''}, "
            "so nothing was created; read it, and give each key as the exact text between the brackets."
        )
    return keys


def _try_replace(ctx: CommandContext, placeholder: Placeholder, text: str) -> bool:
    """Returns false if the placeholder cannot be changed, as in locked content."""
    block, start, end, _ = placeholder
    try:
        Redliner(ctx, block).replace([TextHunk(start, end, text)], target_start=start)
    except CommandError:
        return False
    return True
