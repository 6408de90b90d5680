"""The class that a team writes."""

from collections.abc import Mapping
from typing import Any, ClassVar

from pydantic import BaseModel, ConfigDict

from chambers_vfs.ops import Op, Scope


class Adapter:
    """One namespace. It supports the ops whose methods it defines:

        async def read(self, call: Call, options: MyOptions, page_token: str) -> Page
        async def list(self, call: Call, query: str, page_token: str) -> Listing
        async def stat(self, call: Call) -> Entry
        async def create(self, call: Write, body: MyBody) -> Created
        async def edit(self, call: Write, body: MyEdit) -> MyResult
        async def upload(self, call: Write, file: Upload) -> Created
        async def download(self, call: Call) -> File | FileStream
        async def load(self, call: Write, file: Upload) -> Created

    With both of these, it takes part when an admin exports or erases a matter:

        async def export(self, call: MatterCall) -> AsyncIterator[File | FileStream]
        async def erase(self, call: MatterCall) -> None

    Any of them may be a plain `def`. It then runs in a thread, beside other calls, so it may block.
    Options and bodies are pydantic models: they validate what arrives, and agents are shown their schemas.
    A top-level field typed as `Path`, or as a list of them, is one that the caller must be allowed to read.
    If another process holds such a path, a create or an edit finds its bytes in `call.files[path]`.
    A method runs only once the ticket has been checked, and fails by raising a `ChambersError`.
    """

    name: ClassVar[str]
    scope: ClassVar[Scope]
    owner: ClassVar[str]
    description: ClassVar[str]

    has_inbox: ClassVar[bool] = False
    """`<name>://inbox/…` holds what is in no matter yet. Keep each `call.caller.person`'s apart.

    Those in `call.originals` are a matter's too: export and erase them with it.
    """
    guidance: ClassVar[Mapping[Op, str]] = {}
    """How a model should use each op here."""
    examples: ClassVar[Mapping[Op, Mapping[str, Any]]] = {}
    """A body for `create`, one for `edit` and a record for `load`, published in each op's schema.

    Models learn from them, and the conformance suite sends them. Write `"<version>"` for an edit's version.
    """
    schemas: ClassVar[Mapping[Op, Mapping[str, Any]]] = {}
    """Schemas to publish in place of a model's own, where a method validates more than its model does."""
    direct_ops: ClassVar[tuple[Op, ...]] = ()
    """Ops such as `review`, which another API in this process serves to people who bring a ticket."""


class NoOptions(BaseModel):
    """The options of a read that has none."""

    model_config = ConfigDict(extra="forbid")
