"""The description of a namespace, which its adapter gives to the gateway, and the gateway to agents."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Self

from chambers.vfs.v1 import namespace_pb2, vfs_pb2
from chambers_vfs.bodies import load_json_object
from chambers_vfs.ops import Op, Scope

MATTERS = "matters"
"""The only namespace that the gateway knows by name, since `matters://<firm>/<id>` identifies a matter."""

TABLES = "tables"
"""Review tables. Their quotes can be cited as those of the rows' sources."""

INBOX = "inbox"
"""The scopeRef for files that belong to no matter yet. The gateway refuses it as a matter's id."""


@dataclass(frozen=True)
class Operation:
    schema: Mapping[str, Any] | None = None
    """The JSON Schema of a read's options, or of a create's or an edit's body."""
    guidance: str = ""
    path_fields: tuple[str, ...] = ()
    needs_approval: bool = False


@dataclass(frozen=True)
class Namespace:
    name: str
    scope: Scope
    owner: str
    description: str
    ops: Mapping[Op, Operation]
    has_inbox: bool = False
    exports_and_erases: bool = False
    checks_tickets: bool = False
    keeps_shared: bool = False
    forgets: bool = False
    id_pattern: str = ""

    def is_inbox(self, scope_ref: str) -> bool:
        """Whether the scopeRef means the caller's own inbox here."""
        return self.has_inbox and self.scope is Scope.MATTER and scope_ref == INBOX

    def to_proto(self) -> namespace_pb2.Namespace:
        return namespace_pb2.Namespace(
            name=self.name,
            scope=self.scope.to_proto(),
            owner=self.owner,
            description=self.description,
            has_inbox=self.has_inbox,
            exports_and_erases=self.exports_and_erases,
            checks_tickets=self.checks_tickets,
            keeps_shared=self.keeps_shared,
            forgets=self.forgets,
            id_pattern=self.id_pattern,
            operations=[
                namespace_pb2.Operation(
                    op=op.to_proto(),
                    schema_json=json.dumps(operation.schema, ensure_ascii=False) if operation.schema else "",
                    guidance=operation.guidance,
                    path_fields=operation.path_fields,
                    needs_approval=operation.needs_approval,
                )
                for op, operation in self.ops.items()
            ],
        )

    @classmethod
    def from_proto(cls, message: namespace_pb2.Namespace) -> Self:
        ops = {
            Op.from_proto(each.op): Operation(
                load_json_object(each.schema_json) or None,
                each.guidance,
                tuple(each.path_fields),
                each.needs_approval,
            )
            for each in message.operations
        }
        scope = Scope.from_proto(message.scope)
        return cls(
            message.name,
            scope,
            message.owner,
            message.description,
            ops,
            message.has_inbox,
            message.exports_and_erases,
            message.checks_tickets,
            message.keeps_shared,
            message.forgets,
            message.id_pattern,
        )


@dataclass(frozen=True)
class Catalogue:
    namespaces: Mapping[str, Namespace]
    pending: tuple[str, ...] = ()
    """Namespaces that are configured, but whose adapter has not answered yet."""


@lru_cache(1)
def parse_catalogue(encoded: bytes) -> Catalogue:
    """Every turn fetches the catalogue. Until it changes, this returns the same object."""
    response = vfs_pb2.GetCatalogueResponse.FromString(encoded)
    namespaces = {each.name: Namespace.from_proto(each) for each in response.namespaces}
    return Catalogue(namespaces, tuple(response.pending))
