"""Reads a stored document: the engine's views, its pages as pictures, or what differs from another."""

import shutil
from collections.abc import Iterator
from pathlib import Path as LocalPath
from typing import Annotated, Any, Literal, Self

from pydantic import StringConstraints, model_validator

from chambers_core.errors import Invalid, NotFound
from chambers_core.passages import Passage, markup
from chambers_docedit.api.printing import find_libreoffice, print_pages
from chambers_docedit.api.service import DocumentService
from chambers_docedit.engine.compare.comparison import Comparison, Difference
from chambers_docedit.engine.planner.schema import field_error
from chambers_docedit.engine.views.pages import BlockFilter, ReadOptions, View, render_page, select_blocks
from chambers_docedit.storage.cache import OpenDocument
from chambers_docedit.storage.keys import NAMESPACE, DocumentKey
from chambers_docedit.workers import Workers
from chambers_vfs.kit import Page
from chambers_vfs.paths import Path
from chambers_vfs.results import Image
from chambers_word.document.text import text_of
from chambers_word.tree import BODY

_DIFFERENCES_PAGE_LENGTH = 40_000


class DocumentReadOptions(BlockFilter):
    view: Literal[View, "pages"] = "markdown"
    """`map` has the ids and hashes that edits need. `outline` has the headings. `check` proofreads."""
    since: Annotated[str, StringConstraints(pattern=r"^[\w-]{1,200}$")] | Path | None = None
    """Lists what differs from this version, or this other document's path, and what was not tracked."""

    @model_validator(mode="after")
    def _check_since(self) -> Self:
        if self.since and (self.narrowed or self.view != "markdown"):
            raise field_error("since takes no other option")
        return self


def read_schema() -> dict[str, Any]:
    """A model is offered `pages` only where it can be drawn."""
    schema = DocumentReadOptions.model_json_schema()
    view = schema["properties"]["view"]
    if find_libreoffice():
        view["description"] += " `pages` gives pictures of the pages around the first selected block."
    else:
        view["enum"].remove("pages")
    return schema


class DocumentReader:
    def __init__(self, service: DocumentService, workers: Workers, scratch: LocalPath) -> None:
        self._service = service
        self._workers = workers
        self._scratch = scratch
        # A crash may have left a document there.
        shutil.rmtree(scratch, ignore_errors=True)

    async def read(self, key: DocumentKey, options: DocumentReadOptions, page_token: str) -> Page:
        if options.since:
            return await self._read_differences(key, options.since, page_token)
        if options.view == "pages":
            return await self._read_pages(key, options, page_token)
        view = ReadOptions(**options.model_dump(exclude={"since"}))

        def render(opened: OpenDocument) -> Page:
            passages, next_page_token = render_page(
                opened.document, view, opened.version_id, page_token, by_agent=opened.made_by_agent
            )
            return Page.of(passages, version=opened.version_id, next_page_token=next_page_token)

        return await self._service.read(key, render)

    async def _read_differences(self, key: DocumentKey, since: str | Path, page_token: str) -> Page:
        """A page token is a version and an offset, so that every page is of one comparison."""
        if isinstance(since, Path) and since.namespace != NAMESPACE:
            raise Invalid(f"since takes a path in {NAMESPACE}://; bring that file in with `create` first.")
        version, _, offset = page_token.rpartition("+")
        version = version or await self._service.read(key, lambda opened: opened.version_id)
        other = (DocumentKey.from_path(key.firm, since), "") if isinstance(since, Path) else (key, since)
        first, second = await self._service.export(*other), await self._service.export(key, version)
        text = "".join(_describe(await self._service.compare(key.firm, first, second, "")))
        start = _parse_number(offset)
        end = start + _DIFFERENCES_PAGE_LENGTH
        token = f"{version}+{end}" if end < len(text) else ""
        return Page.of([Passage((markup(text[start:end]),))], version=version, next_page_token=token)

    async def _read_pages(self, key: DocumentKey, options: BlockFilter, page_token: str) -> Page:
        if not find_libreoffice():
            raise Invalid("The view `pages` needs LibreOffice on doc-edit's machine; read the map instead.")

        filters = options.model_dump(exclude={"view", "since"})

        def find_texts(opened: OpenDocument) -> tuple[str, list[str]]:
            if not (selected := select_blocks(opened.document, ReadOptions(**filters))):
                raise NotFound("No block fits this read; read the outline to find one.")
            body = list(opened.document.stories[BODY].blocks())
            count = body.index(selected[0]) + 1 if selected[0] in body else 0
            return opened.version_id, list(map(text_of, body[:count]))

        version, texts = await self._service.read(key, find_texts)
        arguments = (await self._service.export(key, version)).content, texts, _parse_number(page_token)
        pages = await self._workers.run_in_process(key.firm, print_pages, *arguments, self._scratch)
        first, last = pages.numbers[0], pages.numbers[-1]
        text = f"[Pages {first} to {last} of {pages.total}, as LibreOffice prints them once accepted.]\n"
        if options.narrowed and texts:
            text += f"[The first selected block is on page {pages.block_page}.]\n"
        text += "".join(f"[Not drawn: {each}.]\n" for each in pages.omitted)
        return Page.of(
            [Passage((markup(text),))],
            version=version,
            next_page_token=str(last + 1) if last < pages.total else "",
            images=tuple(Image(media_type="image/jpeg", data=each) for each in pages.jpegs),
        )


def _describe(comparison: Comparison) -> Iterator[str]:
    """None of this can be quoted, since it does not say who wrote each word."""
    for heading, lines in (
        ("Differences made without tracking", list(map(_line, comparison.untracked))),
        ("Differences that no tracked change can show", comparison.not_shown),
        ("All differences in the text and its format", list(map(_line, comparison.changes))),
    ):
        yield f"{heading}: {len(lines) or 'none'}\n"
        yield from (f"- {each}\n" for each in lines)


def _line(difference: Difference) -> str:
    where, old, new, description, before, after = difference
    text = f"{before}{old and f'{{--{old}--}}'}{new and f'{{++{new}++}}'}{after}".replace("\n", " ")
    return " ".join(filter(None, [where and f"{where}:", text, description and f"({description})"]))


def _parse_number(text: str) -> int:
    if text and not (text.isdecimal() and len(text) < 10):
        raise Invalid("That page_token does not fit this read; read from the start.")
    return int(text or 0)
