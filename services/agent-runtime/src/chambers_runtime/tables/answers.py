"""What an agent needs to fill a row: its params, its output, and the hook that gives it the source's text.

The model is sent a source once, with all its columns. A source that is too long for one request is read in
parts, one run for each, and each run is told what the earlier ones found.
"""

from contextlib import suppress
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationInfo, model_validator
from pydantic.json_schema import SkipJsonSchema

from chambers_core.errors import Conflict, Invalid, Unavailable
from chambers_core.passages import Passage, PassageSpan, SpanState
from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.citations.verifier import GAP, CitationVerifier
from chambers_runtime.framework.context import Reading, RunContext
from chambers_runtime.framework.definition import VfsConfig
from chambers_runtime.framework.hooks import Hook
from chambers_runtime.runs.loop import parse_output
from chambers_runtime.tables.model import (
    MAX_COLUMNS,
    Cell,
    CellCitation,
    CellState,
    Column,
    one_line,
)
from chambers_runtime.tables.sources import get_text_version, parse_facts
from chambers_vfs.namespaces import TABLES
from chambers_vfs.ops import Op, Scope
from chambers_vfs.results import Page

PART_BYTES = 300_000
"""A part ends with the page that passes this. That is about 80,000 tokens of English."""

SOURCES_VFS = VfsConfig(
    lambda catalogue: {
        name: frozenset({Op.READ, Op.LIST, Op.STAT}.intersection(namespace.ops))
        for name, namespace in catalogue.namespaces.items()
        if namespace.scope is Scope.MATTER and name != TABLES and Op.READ in namespace.ops
    }
)
"""Whatever can be a table's source."""

_PART_PATH = f"{TABLES}://part"
"""The run's `SourcePart` is kept among its readings under this name, since they survive a crash."""
_MAX_CITATIONS = 5
_MAX_QUOTE_LENGTH = 3000
_MAX_REASON_LENGTH = 1000
_PRINTED_TYPES = ("application/pdf", "image/")
_NO_TEXT = "The source has no text that can be read."


class SourcePart(BaseModel):
    """What has been read of a source so far."""

    version: str
    text_version: str
    next_page_token: str
    """Empty once the source has been read to its end."""
    unread: str
    """Why some of its content could not be read, if that is so."""
    is_printed: bool
    """Its anchors are the numbers of printed pages."""


class RowProgress(BaseModel):
    part: SourcePart
    cells: dict[str, Cell]
    """By column name. Until the last part, one that has no answer yet is pending."""


class RowParams(BaseModel):
    model_config = ConfigDict(extra="forbid")

    source: str = Field(description="The path of the file or document.")
    columns: list[Column] = Field(min_length=1, max_length=MAX_COLUMNS)
    earlier: RowProgress | None = Field(None, description="The `progress` of the run on the previous part.")


class AnswerQuote(BaseModel):
    anchor: str = Field("", description="The page, such as p3, or the block id.")
    quote: str = Field(description="One unbroken run of words, copied exactly.")


class ColumnAnswer(BaseModel):
    column: str = Field(description="Its name.")
    citations: list[AnswerQuote] = []
    value: Annotated[str, Field(coerce_numbers_to_str=True)] | bool | None = Field(
        description="Null if the source does not say."
    )
    meets: bool | None = Field(None, description="Only for a column that has a position.")
    reason: str = Field("", description="One short sentence, if the answer needs qualifying.")


class RowAnswers(BaseModel):
    answers: list[ColumnAnswer]
    progress: SkipJsonSchema[RowProgress | None] = None
    """The checked cells. The runtime sets this, whatever the model writes."""

    @model_validator(mode="after")
    def _check(self, info: ValidationInfo) -> Self:
        if isinstance(run := info.context, RunContext):
            self.progress = _check_answers(run, [*_earlier_attempts(run), self])
        return self


class ReadSource(Hook):
    """Gives the model its source's text, and asks once more for each cell that fails its checks."""

    async def context(self, run: RunContext) -> str:
        params: RowParams = run.params
        pages, part = await _read_part(run, params)
        text = "\n\n".join(page.text for page in pages)
        if all(page.passages is None for page in pages):
            run.readings.add(Reading(params.source, text))
        else:
            passages = [passage for page in pages for passage in page.passages or ()]
            run.readings.add(Reading(params.source, text, passages))
        run.readings.add(Reading(_PART_PATH, part.model_dump_json(), []))
        more = "The source continues in a later part." if part.next_page_token else "The source ends here."
        return f"<source>\n{text}\n</source>\n{more}"

    async def check_output(self, run: RunContext, output: RowAnswers) -> None:
        if _earlier_attempts(run) or not output.progress:
            return
        # A fault that comes from an earlier part has been asked about, and this part's text cannot fix it.
        earlier = run.params.earlier.cells if run.params.earlier else {}
        if problems := [
            f"{name}: {cell.reason}"
            for name, cell in output.progress.cells.items()
            if _is_faulty(cell) and cell != earlier.get(name)
        ]:
            raise Invalid(f"Give only these columns again. {' '.join(problems)}")


async def _read_part(run: RunContext, params: RowParams) -> tuple[list[Page], SourcePart]:
    earlier = params.earlier.part if params.earlier else None
    pages, size, token = list[Page](), 0, earlier.next_page_token if earlier else ""
    while not pages or (token and size < PART_BYTES):
        pages.append(await run.vfs.read(params.source, page_token=token))
        size, token = size + len(pages[-1].text.encode()), pages[-1].next_page_token
    if {page.version for page in pages} != {(earlier or pages[0]).version}:
        raise Conflict("The source changed while it was being read; run the table again.")
    # This is how a read comes back if the words that agents wrote in it could not be told apart.
    if any(page.passages == [] for page in pages):
        raise Invalid(
            "The source is empty, or its quotes could not be checked against the matter's documents."
        )
    facts = {} if earlier else parse_facts(pages[0])
    if facts.get("recognising"):
        raise Unavailable("The source is a scan whose text is still being recognised; try again shortly.")
    unread = str(facts.get("notice") or (earlier and earlier.unread) or "")
    if not unread and (facts.get("unread_pages") or any(map(_has_unread_image, pages))):
        unread = "Some of its pages are pictures whose text was not recognised."
    if not (earlier or token or any(map(_has_text, pages))):
        raise Invalid(unread or _NO_TEXT)
    is_printed = earlier.is_printed if earlier else str(facts.get("media_type")).startswith(_PRINTED_TYPES)
    return pages, SourcePart(
        version=pages[0].version,
        text_version=earlier.text_version if earlier else get_text_version(pages[0].version, facts),
        next_page_token=token,
        unread=unread,
        is_printed=is_printed,
    )


def _has_text(page: Page) -> bool:
    passages = [Passage((PassageSpan(page.text),))] if page.passages is None else page.passages
    return any(
        span.state is not SpanState.MARKER and span.text.strip() for each in passages for span in each.spans
    )


def _has_unread_image(page: Page) -> bool:
    passages = page.passages or ()
    recognised = {p.anchor for p in passages if any(span.state is SpanState.RECOGNISED for span in p.spans)}
    return len(page.images) > len(recognised)


class _Attempt(BaseModel):
    answers: list[ColumnAnswer]


def _earlier_attempts(run: RunContext) -> list[_Attempt]:
    """The rejected answers that did fit the schema."""
    attempts = []
    for text in run.rejected_answers:
        with suppress(Invalid):
            attempts.append(parse_output(_Attempt, text, run))
    return attempts


def _check_answers(run: RunContext, attempts: list[_Attempt | RowAnswers]) -> RowProgress:
    params: RowParams = run.params
    part = SourcePart.model_validate_json(run.readings.of(_PART_PATH)[-1])
    verifier, cells = CitationVerifier.of(run), {}
    for column in params.columns:
        cell = Cell(state=CellState.FAILED, reason="The model gave no answer for this column.")
        answers = (each for attempt in attempts for each in attempt.answers)
        for answer in answers:
            if _is_faulty(cell) and one_line(answer.column).casefold() == column.name.casefold():
                cell = _to_cell(column, answer, params, part, verifier)
        cells[column.name] = cell.model_copy(update={"version": part.text_version})
    return RowProgress(part=part, cells=cells)


def _is_faulty(cell: Cell) -> bool:
    return cell.state in (CellState.UNVERIFIED, CellState.FAILED)


def _to_cell(
    column: Column, answer: ColumnAnswer, params: RowParams, part: SourcePart, verifier: CitationVerifier
) -> Cell:
    earlier = params.earlier.cells.get(column.name) if params.earlier else None
    cell = Cell(
        state=CellState.PENDING if part.next_page_token else CellState.NOT_FOUND,
        meets=answer.meets if column.position else None,
        reason=one_line(answer.reason)[:_MAX_REASON_LENGTH],
    )
    known = {each.quote: each for each in earlier.citations if each.verified} if earlier else {}
    citations = [
        known.get(each.quote) or _check_quote(params.source, each, part, verifier)
        for each in answer.citations[:_MAX_CITATIONS]
    ]
    if answer.value is None or not one_line(value := str(answer.value)):
        # With no value, quotes support the reason, so they add to those of the earlier parts.
        quoted = [
            *(earlier.citations if earlier else ()),
            *(c for c in citations if c.verified and cell.reason),
        ]
        cell.citations = list({each.quote: each for each in quoted}.values())
        if earlier and earlier.state is not CellState.PENDING:
            # This part may qualify the earlier answer, as an amendment that deletes its clause does.
            meets = cell.meets if cell.reason and cell.meets is not None else earlier.meets
            reason = _join_reasons(earlier, cell)
            return earlier.model_copy(update={"reason": reason, "meets": meets, "citations": cell.citations})
        if earlier and earlier.reason:
            # An earlier part dealt with the question, although it gave no value of the column's type.
            if earlier.meets is not None and not (cell.reason and cell.meets is not None):
                cell.meets = earlier.meets
            cell.reason = _join_reasons(earlier, cell)
    else:
        try:
            cell.value = column.parse_value(value)
        except Invalid as error:
            return Cell(state=CellState.FAILED, reason=error.message)
        cell.citations = citations
        if not (cell.citations and all(each.verified for each in cell.citations)):
            reason = "A quote is not in the source, word for word." if cell.citations else "It has no quote."
            return cell.model_copy(update={"state": CellState.UNVERIFIED, "reason": reason})
        cell.state = CellState.ANSWERED
    if column.position and cell.meets is None and cell.state is not CellState.PENDING:
        return Cell(state=CellState.FAILED, reason="The model did not say whether it `meets` the position.")
    return cell


def _join_reasons(earlier: Cell, later: Cell) -> str:
    return " ".join(dict.fromkeys(filter(None, (earlier.reason, later.reason))))[-_MAX_REASON_LENGTH:]


def _check_quote(
    source: str, given: AnswerQuote, part: SourcePart, verifier: CitationVerifier
) -> CellCitation:
    """The page is where the quote was found, even if the model named another."""
    for anchor in dict.fromkeys((given.anchor.strip("[]# "), "")):
        if match := verifier.find(ParsedCitation(source, anchor, given.quote)):
            anchor, words = match.passage.anchor, one_line(match.text.replace(GAP, " … "))
            return CellCitation(
                quote=words
                if len(words) <= _MAX_QUOTE_LENGTH
                else words[:_MAX_QUOTE_LENGTH].rsplit(" ", 1)[0],
                anchor=anchor,
                label=match.passage.label,
                page=int(anchor[1:]) if part.is_printed and anchor[1:].isdecimal() else 0,
                verified=True,
                recognised=match.recognised,
            )
    return CellCitation(quote=one_line(given.quote)[:_MAX_QUOTE_LENGTH])


def final_cells(progress: RowProgress) -> dict[str, Cell]:
    """Nothing is reported as absent from a source that was not read whole."""
    if not progress.part.unread:
        return progress.cells
    why = f"Not all of the source could be read. {progress.part.unread}"
    return {
        name: Cell(state=CellState.FAILED, reason=why, version=cell.version)
        if cell.state is CellState.NOT_FOUND
        else cell.model_copy(update={"reason": f"{cell.reason} {why}".strip(), "is_partial": True})
        for name, cell in progress.cells.items()
    }
