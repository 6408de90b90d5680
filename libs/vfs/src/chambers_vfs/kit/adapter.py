"""The base class of adapters, and the inspection of a subclass to find its ops and their schemas."""

import asyncio
import inspect
import json
import re
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, TypeGuard, get_args, get_origin, get_type_hints

from pydantic import BaseModel, ConfigDict, ValidationError

from chambers_core.errors import Denied, Invalid
from chambers_core.validation import describe_errors, find_fields
from chambers_vfs.bodies import load_json_object
from chambers_vfs.kit.calls import Call
from chambers_vfs.namespaces import Namespace, Operation
from chambers_vfs.ops import VERBS, Op, Scope
from chambers_vfs.paths import SCHEMA_FORMAT, Path, check_namespace_name


class Adapter:
    """One namespace. It supports the ops whose methods it defines:

        async def read(self, call: Call, options: MyOptions, page_token: str) -> Page
        async def list(self, call: Call, query: str, page_token: str) -> Listing
        async def stat(self, call: Call) -> Entry
        async def search(self, call: Call, query: SearchQuery) -> SearchResults
        async def create(self, call: Write, body: MyBody) -> Created
        async def edit(self, call: Write, body: MyEdit) -> MyResult
        async def upload(self, call: Write, file: Upload) -> Created
        async def download(self, call: Call) -> File | FileStream
        async def load(self, call: Write, file: Upload) -> Created
        async def delete(self, call: Write) -> Deletion

    If it keeps anything that it derived from other namespaces' items, it defines this, which is called when
    one is deleted. It removes what it can, and returns the conversations that it keeps:

        async def forget(self, call: ForgetCall) -> Sequence[Path]

    To support the export and erasure of a matter, it defines both of these:

        async def export(self, call: MatterCall) -> AsyncIterator[File | FileStream]
        async def erase(self, call: MatterCall) -> None

    Any of them may be a plain `def`. It then runs in a worker thread, so it may block.
    Options and bodies are pydantic models: they validate requests, and agents are shown their schemas.
    If a field, at any depth, is a `Path` or a list of them, the caller must be allowed to read each path.
    If another process holds such a path, a create or an edit finds its bytes in `call.files[path]`.
    A method runs only after the ticket has been verified, and fails by raising a `ChambersError`.
    """

    name: ClassVar[str]
    scope: ClassVar[Scope]
    owner: ClassVar[str]
    description: ClassVar[str]

    has_inbox: ClassVar[bool] = False
    """`<name>://inbox/…` holds files that are in no matter yet. Keep them separate by `call.caller.person`.

    The files in `call.originals` also belong to a matter, so export and erase them with it.
    """
    keeps_shared: ClassVar[bool] = False
    """`erase` leaves `call.shared`: the parts of `call.originals` that another matter holds."""
    id_pattern: ClassVar[re.Pattern[str]] = re.compile("")
    """Matches its items' ids. The audit log keeps only the root of any other path, such as a folder's."""
    guidance: ClassVar[Mapping[Op, str]] = {}
    """How a model should use each op here."""
    examples: ClassVar[Mapping[Op, Mapping[str, Any]]] = {}
    """A body for `create`, one for `edit` and a record for `load`, published in each op's schema.

    Models learn from them, and the conformance suite sends them. Write `"<version>"` for an edit's version.
    """
    schemas: ClassVar[Mapping[Op, Mapping[str, Any]]] = {}
    """Schemas to publish in place of a model's own, where a method validates more than its model does."""
    needs_approval: ClassVar[tuple[Op, ...]] = ()
    """The verbs, such as `create` and `edit`, for which every agent must have the person's approval."""
    path_fields: ClassVar[Mapping[Op, tuple[str, ...]]] = {}
    """The dotted names of the paths in those schemas that the model does not show, such as `items.source`."""
    direct_ops: ClassVar[tuple[Op, ...]] = ()
    """Ops such as `review`, which another API in this process serves to people who bring a ticket."""


class NoOptions(BaseModel):
    """The options of a read that has none."""

    model_config = ConfigDict(extra="forbid")


_PARAMETERS = {
    Op.READ: ("call", "options", "page_token"),
    Op.LIST: ("call", "query", "page_token"),
    Op.STAT: ("call",),
    Op.SEARCH: ("call", "query"),
    Op.CREATE: ("call", "body"),
    Op.EDIT: ("call", "body"),
    Op.UPLOAD: ("call", "file"),
    Op.DOWNLOAD: ("call",),
    Op.LOAD: ("call", "file"),
    Op.DELETE: ("call",),
    Op.EXPORT: ("call",),
    Op.ERASE: ("call",),
}
_OPS_WITH_MODELS = (Op.READ, Op.CREATE, Op.EDIT)


@dataclass(frozen=True)
class OpHandler:
    """An adapter's method for one op, with the model of its body or options."""

    run: Callable[..., Awaitable[Any]]
    model: type[BaseModel]
    path_fields: tuple[str, ...]
    """As they are named in JSON, with dots between levels."""

    def parse(self, call: Call, text: str) -> BaseModel:
        """Validate the call's body or options."""
        try:
            body = self.model.model_validate(fields := load_json_object(text))
        except ValidationError as error:
            raise Invalid(
                f"The {call.op} does not fit the schema of {call.path.namespace} ({describe_errors(error)}); "
                "fix it and send it again."
            ) from None
        named = (each for name in self.path_fields for each in find_fields(fields, name))
        # A read's option may have a version in place of a path.
        paths = [*_paths_in(body), *(Path.parse(each) for each in map(str, named) if "://" in each)]
        if any(each not in call.sources for each in paths):
            raise Denied("The body names a path that the ticket does not; send the call through the gateway.")
        return body


def find_handlers(adapter: Adapter) -> dict[Op, OpHandler]:
    return {op: _build_handler(adapter, op) for op in _PARAMETERS if hasattr(adapter, op)}


def describe(adapter: Adapter) -> Namespace:
    for attribute in ("name", "scope", "owner", "description"):
        if not hasattr(adapter, attribute):
            raise Invalid(f"{type(adapter).__name__} has no {attribute}; set it on the class.")
    check_namespace_name(adapter.name)
    ops = {
        op: Operation(
            schema=_published_schema(adapter, op, handler.model),
            guidance=adapter.guidance.get(op, ""),
            needs_approval=op in adapter.needs_approval,
            path_fields=handler.path_fields,
        )
        for op, handler in find_handlers(adapter).items()
    }
    if unknown := set(adapter.needs_approval) - ops.keys():
        raise Invalid(f"{type(adapter).__name__} has no {min(unknown)}; remove it from needs_approval.")
    if for_people := set(adapter.needs_approval).difference(VERBS):
        raise Invalid(
            f"Only people may {min(for_people)}, and their calls are never held for approval; "
            f"remove it from the needs_approval of {type(adapter).__name__}."
        )
    # The gateway would refuse a search of its root, and with it every search of a whole matter.
    if Op.SEARCH in ops and not ops.keys() >= {Op.READ, Op.LIST}:
        raise Invalid(f"{type(adapter).__name__} has search, which needs read and list; give it both.")
    ops |= {op: Operation() for op in adapter.direct_ops}
    exports, erases = (ops.pop(op, None) is not None for op in (Op.EXPORT, Op.ERASE))
    if exports != erases:
        raise Invalid(f"{type(adapter).__name__} has only one of export and erase; give it both.")
    return Namespace(
        adapter.name,
        adapter.scope,
        adapter.owner,
        adapter.description,
        ops,
        adapter.has_inbox,
        erases,
        keeps_shared=adapter.keeps_shared,
        forgets=hasattr(adapter, "forget"),
        id_pattern=adapter.id_pattern.pattern,
    )


def find_forget(adapter: Adapter) -> Callable[..., Awaitable[Sequence[Path]]] | None:
    return _as_async(method) if (method := getattr(adapter, "forget", None)) else None


def _as_async(method: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    return method if inspect.iscoroutinefunction(method) else partial(asyncio.to_thread, method)


def _build_handler(adapter: Adapter, op: Op) -> OpHandler:
    method, where = getattr(adapter, op), f"{type(adapter).__name__}.{op}"
    run = _as_async(method)
    signature, expected = inspect.signature(method), _PARAMETERS[op]
    try:
        signature.bind(*expected)
    except TypeError:
        raise Invalid(f"{where} has the wrong parameters; give it (self, {', '.join(expected)}).") from None
    if op not in _OPS_WITH_MODELS:
        return OpHandler(run, NoOptions, ())
    parameters = list(signature.parameters)
    model = get_type_hints(method).get(parameters[1]) if len(parameters) > 1 else None
    if not (inspect.isclass(model) and issubclass(model, BaseModel)):
        raise Invalid(f"{where} has no schema; annotate its parameter after `call` with a pydantic model.")
    found = list(_find_path_fields(model, "", where))
    if len(found) < json.dumps(model.model_json_schema()).count(f'"{SCHEMA_FORMAT}"'):
        raise Invalid(f"{where} takes a path inside a type that is not a pydantic model; make it one.")
    fields = dict.fromkeys((*found, *adapter.path_fields.get(op, ())))
    return OpHandler(run, model, tuple(fields))


def _published_schema(adapter: Adapter, op: Op, model: type[BaseModel]) -> dict[str, Any] | None:
    schema = dict(adapter.schemas.get(op) or ({} if model is NoOptions else model.model_json_schema()))
    if op in adapter.examples:
        schema["examples"] = [dict(adapter.examples[op])]
    return schema or None


def _find_path_fields(
    annotation: object, name: str, where: str, around: tuple[object, ...] = ()
) -> Iterator[str]:
    """Yield the dotted name of each path in a field of this type. `around` has the types that enclose it."""
    if annotation is Path:
        is_mapping = (
            isinstance(each, type) and issubclass(each, Mapping) for each in map(get_origin, around)
        )
        models = [each for each in around if _is_model(each)]
        if any(is_mapping) or len(set(models)) < len(models):
            raise Invalid(f"{where} takes a path in a mapping or a recursive model; use a field or a list.")
        yield name
    elif _is_model(annotation) and around.count(annotation) < 2:
        for key, field in annotation.model_fields.items():
            inner = f"{name}.{field.alias or key}".removeprefix(".")
            yield from _find_path_fields(field.annotation, inner, where, (*around, annotation))
    for each in get_args(annotation):
        yield from _find_path_fields(each, name, where, (*around, annotation))


def _is_model(annotation: object) -> TypeGuard[type[BaseModel]]:
    return inspect.isclass(annotation) and not get_origin(annotation) and issubclass(annotation, BaseModel)


def _paths_in(value: object) -> Iterator[Path]:
    if isinstance(value, Path):
        yield value
    elif isinstance(value, BaseModel | list | tuple | set | frozenset):
        for each in vars(value).values() if isinstance(value, BaseModel) else value:
            yield from _paths_in(each)
