"""The namespace that agents see. Each method is one operation; delete a method to remove it."""

from collections.abc import AsyncIterator
from typing import ClassVar

from chambers_core.database import Database
from chambers_vfs.kit import (
    Adapter,
    Call,
    Created,
    File,
    Listing,
    MatterCall,
    NoOptions,
    Op,
    Page,
    Scope,
    Write,
)

from . import store
from .bodies import Edited, ItemEdit, NewItem


class BlankAdapter(Adapter):
    name = "blank"
    scope = Scope.MATTER
    owner = "your team"
    description = "The matter's blank, each with a title and a text."
    guidance: ClassVar = {
        Op.LIST: "List blank://<matter>, newest first. A query searches titles and text.",
        Op.EDIT: "Read it first, for its version.",
    }
    examples: ClassVar = {
        Op.CREATE: {"title": "Court fee", "text": "Paid on issue."},
        Op.EDIT: {"version": "<version>", "text": "Refunded in full."},
    }

    def __init__(self, database: Database) -> None:
        self._database = database

    async def read(self, call: Call, options: NoOptions, page_token: str) -> Page:
        item = await self._database.read(store.find, call)
        return Page(text=f"# {item.title}\nBy {item.author}\n\n{item.text}", version=str(item.version))

    async def list(self, call: Call, query: str, page_token: str) -> Listing:
        return await self._database.read(store.list_page, call, query, page_token)

    async def create(self, call: Write, body: NewItem) -> Created:
        return await self._database.write(store.create, call, body)

    async def edit(self, call: Write, body: ItemEdit) -> Edited:
        return await self._database.write(store.edit, call, body)

    async def export(self, call: MatterCall) -> AsyncIterator[File]:
        yield File.of_json("items.json", await self._database.read(store.export, call))

    async def erase(self, call: MatterCall) -> None:
        await self._database.erase(store.erase, call)
