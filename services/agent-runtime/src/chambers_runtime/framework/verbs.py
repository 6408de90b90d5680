"""The five verbs as tools. What they say of each namespace comes from the catalogue."""

from abc import abstractmethod
from functools import partial
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError
from pydantic_core import to_json

from chambers_core.errors import Invalid
from chambers_core.validation import problems
from chambers_runtime.framework.schemas import nest
from chambers_runtime.framework.toolbox import Tool
from chambers_runtime.framework.vfs_config import Access
from chambers_runtime.models.protocol import Json
from chambers_vfs.client import Vfs
from chambers_vfs.namespaces import Catalogue, Namespace
from chambers_vfs.ops import Op

PageToken = Annotated[str, Field(description="From the previous page. Leave it out for the first.")]


class _Verb(BaseModel):
    """A verb's arguments. A subclass's docstring opens the tool's description."""

    model_config = ConfigDict(extra="forbid")

    OP: ClassVar[Op]
    ADAPTERS_FIELD: ClassVar[str | None] = None
    """The argument whose shape each namespace gives."""

    # Plain text, so that the gateway sees a malformed path, and refuses it on record.
    path: str = Field(description="As <namespace>://<scopeRef>/<rest>.")

    @abstractmethod
    async def call(self, vfs: Vfs, request_id: str) -> str: ...


class _Read(_Verb):
    """Read one page of the content at a path."""

    OP = Op.READ
    ADAPTERS_FIELD = "options"

    options: Json = {}
    page_token: PageToken = ""

    async def call(self, vfs: Vfs, request_id: str) -> str:
        page = await vfs.read(self.path, self.options, page_token=self.page_token)
        notes = [
            (page.version, f"[version: {page.version}]"),
            (page.next_page_token, f"[There is more. Read again with page_token {page.next_page_token}]"),
        ]
        # An adapter may have said these in its own words.
        return "\n".join([page.text, *(note for value, note in notes if not _states(page.text, value))])


class _List(_Verb):
    """List one page of what lies under a path."""

    OP = Op.LIST

    query: str = Field("", description="Words that each entry must contain.")
    page_token: PageToken = ""

    async def call(self, vfs: Vfs, request_id: str) -> str:
        listing = await vfs.list(self.path, query=self.query, page_token=self.page_token)
        return listing.model_dump_json(exclude_defaults=True)


class _Stat(_Verb):
    """Get the title, version and details of what is at a path, without its content."""

    OP = Op.STAT

    async def call(self, vfs: Vfs, request_id: str) -> str:
        return (await vfs.stat(self.path)).model_dump_json(exclude_defaults=True)


class _Create(_Verb):
    """Make something new under a path, and get its own path."""

    OP = Op.CREATE
    ADAPTERS_FIELD = "body"

    body: Json

    async def call(self, vfs: Vfs, request_id: str) -> str:
        created = await vfs.create(self.path, self.body, request_id=request_id)
        return created.model_dump_json(exclude_defaults=True)


class _Edit(_Verb):
    """Change what is at a path."""

    OP = Op.EDIT
    ADAPTERS_FIELD = "body"

    body: Json

    async def call(self, vfs: Vfs, request_id: str) -> str:
        return to_json(await vfs.edit(self.path, self.body, request_id=request_id)).decode()


_VERBS: tuple[type[_Verb], ...] = (_Read, _List, _Stat, _Create, _Edit)
_OWN_SCHEMAS = {verb: verb.model_json_schema() for verb in _VERBS}


def verb_tools(vfs: Vfs, access: Access, catalogue: Catalogue) -> list[Tool]:
    """All five, in a fixed order, since any change in the tools' text loses the prompt cache."""
    tools = []
    for verb in _VERBS:
        namespaces = [catalogue.namespaces[name] for name in sorted(access) if verb.OP in access[name]]
        tools.append(
            Tool(
                name=verb.OP.value,
                description=_description(verb, namespaces),
                input_schema=_input_schema(verb, namespaces),
                run=partial(_run, verb, vfs),
                writes=verb.OP.writes,
                offered=bool(namespaces),
            )
        )
    return tools


def _description(verb: type[_Verb], namespaces: list[Namespace]) -> str:
    sections = [
        f"## {each.name}://\n{each.description}\n{each.ops[verb.OP].guidance}".strip() for each in namespaces
    ]
    return "\n\n".join([f"{verb.__doc__} It works in these namespaces:", *sections])


def _input_schema(verb: type[_Verb], namespaces: list[Namespace]) -> Json:
    own = _OWN_SCHEMAS[verb]
    schema = {"type": "object", "properties": {**own["properties"]}, "required": own["required"]}
    if field := verb.ADAPTERS_FIELD:
        shapes = {each.name: {**shape} for each in namespaces if (shape := each.ops[verb.OP].schema)}
        schema["properties"][field], definitions = nest(shapes, field)
        if definitions:
            schema["$defs"] = definitions
    return schema


async def _run(verb: type[_Verb], vfs: Vfs, arguments: Json, request_id: str) -> str:
    try:
        # Models write null for an argument that they mean to leave out.
        parsed = verb.model_validate({name: value for name, value in arguments.items() if value is not None})
    except ValidationError as error:
        raise Invalid(f"The arguments are wrong ({problems(error)}); mend them and call again.") from None
    return await parsed.call(vfs, request_id)


def _states(text: str, value: str) -> bool:
    # A short value, such as the version 2, may stand in the text by chance.
    return not value or (len(value) >= 8 and value in text)
