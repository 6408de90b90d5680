"""The VFS verbs as tools. Their descriptions and schemas come from the gateway's catalogue."""

from abc import abstractmethod
from collections.abc import Collection, Iterator
from functools import partial
from typing import Annotated, ClassVar

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_json

from chambers_core.errors import Invalid
from chambers_core.passages import AuthorKind, rendered
from chambers_runtime.framework.context import DOCUMENTS, Access, Reading, RunContext, RunVfs
from chambers_runtime.framework.schemas import compact_schema, nest_schemas
from chambers_runtime.framework.tools import Tool, ToolResult, validate_arguments
from chambers_runtime.models.protocol import Json
from chambers_vfs.namespaces import TABLES, Catalogue, Namespace
from chambers_vfs.ops import Op
from chambers_vfs.results import Page
from chambers_vfs.search import DEFAULT_LIMIT, MAX_LIMIT, SearchHit

HELP = "help"

_SHORT_HASH = 8
_ITEMS_SHOWN = 20

PageToken = Annotated[str, Field(description="From the previous page.")]


class _Verb(BaseModel):
    """A verb's arguments. A subclass's docstring begins the tool's description."""

    model_config = ConfigDict(extra="forbid")

    OP: ClassVar[Op]
    NAMESPACE_FIELD: ClassVar[str | None] = None
    """The argument whose schema each namespace defines."""

    @abstractmethod
    async def call(self, vfs: RunVfs) -> ToolResult: ...


class _PathVerb(_Verb):
    # Plain text, so that a malformed path reaches the gateway, which refuses it and audits that.
    path: str


class _ReadVerb(_PathVerb):
    """Read one page of the content at a path, which is <namespace>://<scopeRef>/<rest>."""

    OP = Op.READ
    NAMESPACE_FIELD = "options"

    options: Json = {}
    page_token: PageToken = ""

    async def call(self, vfs: RunVfs) -> ToolResult:
        page = await vfs.read(self.path, self.options, page_token=self.page_token)
        notes = [
            (page.version, f"[version: {page.version}]"),
            (page.next_page_token, f"[There is more. Read again with page_token {page.next_page_token}]"),
        ]
        # An adapter's text may already include these values.
        text = "\n".join([page.text, *(note for value, note in notes if not _mentions(page.text, value))])
        if self.path.startswith(f"{TABLES}://"):
            return ToolResult(text, readings=list(_quotes_in_table(page)))
        return ToolResult(text, page.images, [Reading(self.path, page.text, page.passages)])


def _quotes_in_table(page: Page) -> Iterator[Reading]:
    """Each verified quote in a table counts as read in its source, whose path its anchor holds."""
    for passage in page.passages or ():
        path, _, anchor = passage.anchor.rpartition("#")
        if path:
            yield Reading(path, rendered([passage]), [passage._replace(anchor=anchor)])


class _ListVerb(_PathVerb):
    """List one page of what lies under a path."""

    OP = Op.LIST

    query: str = Field("", description="Words that each entry must contain.")
    page_token: PageToken = ""

    async def call(self, vfs: RunVfs) -> ToolResult:
        listing = await vfs.list(self.path, query=self.query, page_token=self.page_token)
        # These are for review tables, and would only cost the model tokens.
        unused = {"entries": {"__all__": {"details": {"may_read", "text_version"}}}}
        return ToolResult(listing.model_dump_json(exclude_defaults=True, exclude=unused))


class _StatVerb(_PathVerb):
    """Get the title, version and details of what is at a path, without its content."""

    OP = Op.STAT

    async def call(self, vfs: RunVfs) -> ToolResult:
        return ToolResult((await vfs.stat(self.path)).model_dump_json(exclude_defaults=True))


class _SearchVerb(_Verb):
    """Find the passages that best match a query, by words and by meaning. You may cite them without reading.
    They are the best matches, not every match, so they never show that a term is absent."""

    OP = Op.SEARCH

    query: str = Field(description="What the passage would say. A phrase in double quotes must occur.")
    paths: list[str] = Field(description="Roots such as files://<matter>, folders or single items.")
    limit: int = Field(DEFAULT_LIMIT, ge=1, le=MAX_LIMIT)

    async def call(self, vfs: RunVfs) -> ToolResult:
        found = await vfs.search(self.query, *self.paths, limit=self.limit)
        notes = [
            *["There are more passages."] * found.more,
            *[f"Not yet fully indexed, so passages may be missing: {found.pending} item(s)."]
            * bool(found.pending),
            *(f"Not searched: {each.path}. {each.reason}" for each in found.unsearchable[:_ITEMS_SHOWN]),
            *[f"{len(found.unsearchable)} items in all were not searched."]
            * (len(found.unsearchable) > _ITEMS_SHOWN),
            *found.notices,
        ]
        shown = [f"{_hit_heading(each)}\n{each.text}" for each in found.passages] or ["No passage matches."]
        text = "\n\n".join([*shown, "\n".join(f"[{each}]" for each in notes)]).rstrip("\n")
        readings = [Reading(str(each.path), each.text, each.content) for each in found.passages]
        return ToolResult(text, readings=readings)


def _hit_heading(hit: SearchHit) -> str:
    spans = [span for passage in hit.content or () for span in passage.spans]
    by_agent = any(span.author_kind is AuthorKind.AGENT for span in spans)
    parts = (
        f"{hit.path}#{hit.anchor}" if hit.anchor else str(hit.path),
        hit.title,
        hit.label,
        "recognised from a scan" * hit.recognised,
        "has an agent's words or changes, which cannot be quoted" * by_agent,
    )
    return f"[{' | '.join(filter(None, parts))}]"


class _CreateVerb(_PathVerb):
    """Make something new under a path, and get its own path."""

    OP = Op.CREATE
    NAMESPACE_FIELD = "body"

    body: Json

    async def call(self, vfs: RunVfs) -> ToolResult:
        return ToolResult((await vfs.create(self.path, self.body)).model_dump_json(exclude_defaults=True))


class _EditVerb(_PathVerb):
    """Change what is at a path."""

    OP = Op.EDIT
    NAMESPACE_FIELD = "body"

    body: Json

    async def call(self, vfs: RunVfs) -> ToolResult:
        reply = await vfs.edit(self.path, self.body)
        return ToolResult(to_json(_shorten(reply) if self.path.startswith(DOCUMENTS) else reply).decode())


def _shorten(reply: Json) -> Json:
    """Gives a batch's hashes as the map does, and after the first renumbered clause only the cited ones."""
    for result in reply.get("results", ()):
        if result.get("block_hash"):
            result["block_hash"] = result["block_hash"][:_SHORT_HASH]
    cited, labels = {each["old"] for each in reply.get("references", ())}, reply.get("renumbered", [])
    kept = labels[:1] + [each for each in labels[1:] if each["old"] in cited]
    if len(kept) < len(labels):
        reply |= {"renumbered": kept, "other_clauses_renumbered_but_not_cited": len(labels) - len(kept)}
    return reply


_VERBS: tuple[type[_Verb], ...] = (_ReadVerb, _ListVerb, _StatVerb, _SearchVerb, _CreateVerb, _EditVerb)
_BASE_SCHEMAS = {verb: compact_schema(verb.model_json_schema()) for verb in _VERBS}


def verb_tools(
    access: Access, catalogue: Catalogue, on_demand: Collection[str] = ()
) -> tuple[list[Tool], list[Tool]]:
    """Returns the verbs that some namespace allows, and the others. The prompt cache needs a fixed order.

    The guidance and schemas for `on_demand`, such as `notes` or `documents.create`, are left to `help`.
    """
    allowed: list[Tool] = []
    others: list[Tool] = []
    undescribed = {each.name for each in _reachable(access, catalogue)}
    for verb in _VERBS:
        namespaces = [each for each in _reachable(access, catalogue) if verb in _verbs_in(each, access)]
        shown = [each for each in namespaces if not {each.name, f"{each.name}.{verb.OP}"} & {*on_demand}]
        description = _build_description(verb, namespaces, shown, undescribed)
        undescribed -= {each.name for each in namespaces}
        schema = _build_input_schema(verb, namespaces, shown)
        tool = Tool(verb.OP.value, description, schema, partial(_run, verb), read_only=not verb.OP.writes)
        (allowed if namespaces else others).append(tool)
    if allowed and on_demand:

        async def run_help(_: RunContext, arguments: Json) -> ToolResult:
            return get_help(access, catalogue, arguments)

        schema = compact_schema(_Help.model_json_schema())
        allowed.append(Tool(HELP, schema.pop("description"), schema, run_help, read_only=True))
    return allowed, others


class _Help(BaseModel):
    """Get a namespace's full instructions and schemas. Do so before you first create or edit there."""

    model_config = ConfigDict(extra="forbid")

    namespace: str
    verb: str = Field("", description="Only this one.")


def get_help(access: Access, catalogue: Catalogue, arguments: Json) -> ToolResult:
    asked = validate_arguments(_Help, arguments)
    known = {each.name: each for each in _reachable(access, catalogue)}
    if (namespace := known.get(asked.namespace.partition(":")[0])) is None:
        raise Invalid(f"You have no such namespace; use one of {', '.join(known)}.")
    verbs = _verbs_in(namespace, access)
    sections = [f"# {namespace.name}://\n{namespace.description}"]
    for verb in [each for each in verbs if asked.verb == each.OP] or verbs:
        operation = namespace.ops[verb.OP]
        lines = [f"## {verb.OP}", operation.guidance]
        if verb.NAMESPACE_FIELD and operation.schema:
            schema = to_json(compact_schema({**operation.schema})).decode()
            lines.append(f"The schema of `{verb.NAMESPACE_FIELD}`: {schema}")
        sections.append("\n".join(filter(None, lines)))
    return ToolResult("\n\n".join(sections))


def _reachable(access: Access, catalogue: Catalogue) -> list[Namespace]:
    return [catalogue.namespaces[name] for name in sorted(access) if name in catalogue.namespaces]


def _verbs_in(namespace: Namespace, access: Access) -> list[type[_Verb]]:
    return [verb for verb in _VERBS if verb.OP in access[namespace.name] and verb.OP in namespace.ops]


def _build_description(
    verb: type[_Verb], namespaces: list[Namespace], shown: list[Namespace], undescribed: set[str]
) -> str:
    """Each namespace is described once, by the first verb that works in it."""
    sections, names = [], []
    for each in namespaces:
        description = each.description * (each.name in undescribed)
        if guidance := each.ops[verb.OP].guidance * (each in shown):
            sections.append(" ".join(filter(None, [f"## {each.name}://", description])) + f"\n{guidance}")
        else:
            names.append(f"\n{each.name}:// {description}" if description else f" {each.name}://")
    summary = " ".join((verb.__doc__ or "").split())
    if names:
        more = f" (see `{HELP}`)" * (shown != namespaces and verb.OP.writes)
        sections.append(f"It {'also ' * bool(sections)}works in{more}:{''.join(names)}")
    return "\n\n".join([summary, *sections])


def _build_input_schema(verb: type[_Verb], namespaces: list[Namespace], shown: list[Namespace]) -> Json:
    base = _BASE_SCHEMAS[verb]
    schema = {"type": "object", "properties": {**base["properties"]}, "required": base["required"]}
    if field := verb.NAMESPACE_FIELD:
        given = [(each, found) for each in namespaces if (found := each.ops[verb.OP].schema)]
        schemas = {each.name: compact_schema({**found}) for each, found in given if each in shown}
        if 0 < len(schemas) < len(given):
            schemas["<other>"] = {}
        schema["properties"][field], definitions = nest_schemas(schemas, field)
        if definitions:
            schema["$defs"] = definitions
    return schema


async def call_verb(op: Op, vfs: RunVfs, arguments: Json) -> ToolResult:
    verb = next(each for each in _VERBS if op is each.OP)
    return await validate_arguments(verb, arguments).call(vfs)


async def _run(verb: type[_Verb], run: RunContext, arguments: Json) -> ToolResult:
    return await call_verb(verb.OP, run.vfs, arguments)


def _mentions(text: str, value: str) -> bool:
    # A short value, such as the version 2, may appear in the text by chance.
    return not value or (len(value) >= 8 and value in text)
