"""Copies a clause or a table, from this document or another, for `insert` with `copy_from`."""

from typing import Any, Self

from pydantic import model_validator

from chambers_core.errors import ChambersError
from chambers_docedit.engine.model.document import EditableDocument, copy_node, open_file
from chambers_docedit.engine.model.moves import is_deleted
from chambers_docedit.engine.model.sections import section_of
from chambers_docedit.engine.planner.blocks import operations, templates
from chambers_docedit.engine.planner.blocks.copier import NodeCopier
from chambers_docedit.engine.planner.blocks.excerpt_copier import ExcerptCopier
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.results import CommandError, Status, invalid, unsupported
from chambers_docedit.engine.planner.schema import ShortText, StrictModel, field_error
from chambers_docedit.engine.planner.text.warnings import check_no_embedded_content
from chambers_docedit.engine.review.decision import SelectMany, plan_decision
from chambers_word.document.text import text_of
from chambers_word.formatting.paragraphs import FORMAT_ATTRS
from chambers_word.formatting.runs import is_hidden
from chambers_word.scrub.scrubber import scrub_file
from chambers_word.tables import inline_table_style
from chambers_word.tree import BODY, Node, merge_attrs
from chambers_word.word_file import WordFile


class CopySource(StrictModel):
    path: ShortText | None = None
    """Another document or Word file."""
    block_id: ShortText | None = None
    """A clause, with its sub-clauses, or a table."""
    label: ShortText | None = None
    """In place of block_id."""

    @model_validator(mode="before")
    @classmethod
    def _accept_bare_id(cls, value: Any) -> Any:
        return {"block_id": value} if isinstance(value, str) else value

    @model_validator(mode="after")
    def _check_fields(self) -> Self:
        if (self.block_id is None) == (self.label is None):
            raise field_error("give either block_id or label")
        return self


def copy_clause(ctx: CommandContext, given: CopySource, like: Node) -> tuple[list[Node], NodeCopier]:
    """Returns the new nodes, numbered like the block `like`, and the copier that has their notes."""
    source = ctx.document if given.path is None else ctx.batch.sources.get(given.path)
    if source is None:
        raise invalid("copy_from", "the file at its path did not come with the request")
    head = _find_head(ctx, source, given)
    section = section_of(source, head)
    nodes = section[: section.index(operations.end_of_section(source, head)) + 1]
    if not (nodes := [each for each in nodes if not is_deleted(each)]):
        raise unsupported("a pending suggestion deletes all that there is to copy")
    if not operations.has_whole_fields([block for node in nodes for block in node.blocks()]):
        raise unsupported("it contains only part of a field, such as a table of contents")
    copier: NodeCopier
    if source is ctx.document:
        check_no_embedded_content(ctx, [each for node in nodes for each in node.walk()])
        copier = NodeCopier(source, source, ctx.batch.attachment_ids)
    else:
        source = _clean_excerpt(ctx, source, nodes)
        nodes = _trim_empty(list(source.stories[BODY].flow()))
        copier = ExcerptCopier(ctx, source)
    copies = list(map(copier.copy_node, nodes))
    for original, copy in copier.copies.items():
        copy.attrs = merge_attrs(copy.attrs, {"wordSection": None})
        if source is ctx.document:
            ctx.copied.add(copy)
        elif copy.type == "table" and "word" in copy.attrs:
            styles = source.definitions.styles, ctx.document.definitions.styles
            copy.attrs = {**copy.attrs, "word": inline_table_style(original.attrs["word"], *styles)}
    _number_like(ctx.document, source, dict(zip(nodes, copies, strict=True)), like)
    return copies, copier


def _find_head(ctx: CommandContext, source: EditableDocument, given: CopySource) -> Node:
    if given.block_id and source is ctx.document:
        return ctx.targets.by_id("copy_from", given.block_id)
    found = source.blocks_with_label(given.label) if given.label else [source.find(given.block_id or "")]
    nodes = [each for each in found if each and (each.content is not None or each.type == "table")]
    if len(nodes) > 1:
        ids = " or ".join(map(source.id_of, nodes[:10]))
        raise invalid("copy_from", f"several clauses have that label; give the block_id {ids}")
    if not nodes:
        message = "The source of copy_from has no such clause or table. Read its map again."
        raise CommandError(Status.BLOCK_NOT_FOUND, message, field="copy_from")
    return nodes[0]


def _clean_excerpt(ctx: CommandContext, source: EditableDocument, nodes: list[Node]) -> EditableDocument:
    """Returns a document of only these nodes, cleaned as a precedent's copy is."""
    if source.story_of(nodes[0]) is not source.stories[BODY]:
        raise invalid("copy_from", "only the body of another document can be copied")
    body = Node("doc", {"id": BODY}, [*map(copy_node, nodes), templates.empty_paragraph()])
    try:
        file, cut = open_file(
            WordFile(source.definitions.package.data).save({**source.stories, BODY: body}, {})
        )
        decision = plan_decision(cut, SelectMany(), accept=True)
        cut.apply(decision.change)
        clean = scrub_file(file.save(cut.stories, {}))
    except ChambersError as error:
        raise invalid("copy_from", str(error)) from None
    excerpt = open_file(clean.data)[1]
    omitted = list(clean.omitted)
    if decision.decided:
        ctx.notes.append("The source has pending changes, and the copy reads as if they were accepted.")
    texts = ((span, block.attrs.get("styleId")) for block in body.blocks() for span in block.spans)
    if any(span.plain_text and is_hidden(span.marks, cut.definitions.styles, style) for span, style in texts):
        omitted.append("hidden text")
    if omitted:
        ctx.notes.append(f"Left out: {', '.join(omitted)}.")
    if clean.barely_visible:
        ctx.notes.append(f"Copied, but barely visible: {'; '.join(clean.barely_visible)[:300]}.")
    ctx.notes.append("Check the copy's names, defined terms and clause numbers, which are the source's.")
    return excerpt


def _trim_empty(nodes: list[Node]) -> list[Node]:
    while nodes and nodes[-1].content is not None and not text_of(nodes[-1]):
        nodes.pop()
    if not nodes:
        raise unsupported("the source shows no text there")
    return nodes


def _number_like(
    document: EditableDocument, source: EditableDocument, copies: dict[Node, Node], like: Node
) -> None:
    """A copied clause takes the list and level of `like`, and its sub-clauses the levels below."""
    theirs, ours = source.list_position(next(iter(copies))), document.list_position(like)
    if not theirs or not ours or theirs.bullet != ours.bullet or (source is document and theirs == ours):
        return
    finder = templates.TemplateFinder(document, like, exactly=True)
    for original, copy in copies.items():
        position = source.list_position(original)
        if position and position.family == theirs.family:
            template = finder.sub_clause(position.level - theirs.level)
            if template is None:
                raise unsupported("the list that it would join has too few levels for its sub-clauses")
            attrs = templates.paragraph_format_of(template)
            copy.attrs = merge_attrs(copy.attrs, {name: attrs.get(name) for name in FORMAT_ATTRS})
