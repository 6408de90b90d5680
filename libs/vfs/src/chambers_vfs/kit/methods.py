"""What an adapter's signatures say: its ops, their schemas, and the paths in their bodies."""

import asyncio
import inspect
import json
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args, get_type_hints

from pydantic import BaseModel, ValidationError

from chambers_core.errors import Denied, Invalid
from chambers_core.validation import describe_errors
from chambers_vfs.bodies import object_from
from chambers_vfs.kit.adapter import Adapter, NoOptions
from chambers_vfs.kit.calls import Call
from chambers_vfs.namespaces import Namespace, Operation
from chambers_vfs.ops import Op
from chambers_vfs.paths import SCHEMA_FORMAT, Path, check_namespace_name

_PARAMETERS = {
    Op.READ: ("call", "options", "page_token"),
    Op.LIST: ("call", "query", "page_token"),
    Op.STAT: ("call",),
    Op.CREATE: ("call", "body"),
    Op.EDIT: ("call", "body"),
    Op.UPLOAD: ("call", "file"),
    Op.DOWNLOAD: ("call",),
    Op.LOAD: ("call", "file"),
    Op.EXPORT: ("call",),
    Op.ERASE: ("call",),
}
_OPS_WITH_MODELS = (Op.READ, Op.CREATE, Op.EDIT)


@dataclass(frozen=True)
class Method:
    """One op of one adapter."""

    run: Callable[..., Awaitable[Any]]
    model: type[BaseModel]
    path_fields: tuple[str, ...]

    def parse(self, call: Call, text: str) -> BaseModel:
        """The call's body or options."""
        try:
            body = self.model.model_validate(object_from(text))
        except ValidationError as error:
            raise Invalid(
                f"The {call.op} does not fit the schema of {call.path.namespace} ({describe_errors(error)}); "
                "mend it and send it again."
            ) from None
        if any(path not in call.sources for name in self.path_fields for path in _paths(getattr(body, name))):
            raise Denied("The body names a path that the ticket does not; send the call through the gateway.")
        return body


def methods_of(adapter: Adapter) -> dict[Op, Method]:
    return {op: _method(adapter, op) for op in _PARAMETERS if hasattr(adapter, op)}


def describe(adapter: Adapter) -> Namespace:
    for attribute in ("name", "scope", "owner", "description"):
        if not hasattr(adapter, attribute):
            raise Invalid(f"{type(adapter).__name__} has no {attribute}; set it on the class.")
    check_namespace_name(adapter.name)
    ops = {
        op: Operation(
            schema=_schema(adapter, op, method.model),
            guidance=adapter.guidance.get(op, ""),
            path_fields=tuple(method.model.model_fields[name].alias or name for name in method.path_fields),
        )
        for op, method in methods_of(adapter).items()
    }
    ops |= {op: Operation() for op in adapter.direct_ops}
    exports, erases = (ops.pop(op, None) is not None for op in (Op.EXPORT, Op.ERASE))
    if exports != erases:
        raise Invalid(f"{type(adapter).__name__} has only one of export and erase; give it both.")
    return Namespace(
        adapter.name, adapter.scope, adapter.owner, adapter.description, ops, adapter.has_inbox, erases
    )


def _method(adapter: Adapter, op: Op) -> Method:
    written, where = getattr(adapter, op), f"{type(adapter).__name__}.{op}"
    run = written if inspect.iscoroutinefunction(written) else partial(asyncio.to_thread, written)
    signature, wanted = inspect.signature(written), _PARAMETERS[op]
    try:
        signature.bind(*wanted)
    except TypeError:
        raise Invalid(f"{where} has other parameters; give it (self, {', '.join(wanted)}).") from None
    if op not in _OPS_WITH_MODELS:
        return Method(run, NoOptions, ())
    parameters = list(signature.parameters)
    model = get_type_hints(written).get(parameters[1]) if len(parameters) > 1 else None
    if not (inspect.isclass(model) and issubclass(model, BaseModel)):
        raise Invalid(f"{where} has no schema; annotate its parameter after `call` with a pydantic model.")
    if f'"{SCHEMA_FORMAT}"' in json.dumps(model.model_json_schema().get("$defs")):
        raise Invalid(f"{where} takes a path inside a nested model; move it to a top-level field.")
    fields = tuple(name for name, field in model.model_fields.items() if _holds_path(field.annotation))
    return Method(run, model, fields)


def _schema(adapter: Adapter, op: Op, model: type[BaseModel]) -> dict[str, Any] | None:
    schema = dict(adapter.schemas.get(op) or ({} if model is NoOptions else model.model_json_schema()))
    if op in adapter.examples:
        schema["examples"] = [dict(adapter.examples[op])]
    return schema or None


def _holds_path(annotation: object) -> bool:
    return annotation is Path or any(map(_holds_path, get_args(annotation)))


def _paths(value: object) -> Iterator[object]:
    if isinstance(value, list | tuple):
        yield from value
    elif value is not None:
        yield value
