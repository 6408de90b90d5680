"""What can be done to a path, and what a path's scopeRef can name."""

from enum import StrEnum
from typing import Self

from chambers.vfs.v1 import namespace_pb2
from chambers_core.errors import Invalid


class Op(StrEnum):
    READ = "read"
    LIST = "list"
    STAT = "stat"
    CREATE = "create"
    EDIT = "edit"
    UPLOAD = "upload"
    DOWNLOAD = "download"
    LOAD = "load"
    REVIEW = "review"
    SYNC = "sync"
    ASSIGN = "assign"
    EXPORT = "export"
    ERASE = "erase"

    @property
    def writes(self) -> bool:
        return self not in (Op.READ, Op.LIST, Op.STAT, Op.DOWNLOAD, Op.EXPORT)

    def to_proto(self) -> namespace_pb2.Op.ValueType:
        return namespace_pb2.Op.Value(f"OP_{self.name}")

    @classmethod
    def from_proto(cls, number: namespace_pb2.Op.ValueType) -> Self:
        try:
            return cls[namespace_pb2.Op.Name(number).removeprefix("OP_")]
        except (KeyError, ValueError):
            raise Invalid(f"The op is missing or unknown; use one of {', '.join(cls)}.") from None


VERBS = (Op.READ, Op.LIST, Op.STAT, Op.CREATE, Op.EDIT)
"""The ops that an agent may be given. The others are for people."""


class Scope(StrEnum):
    MATTER = "matter"
    FIRM = "firm"
    ORG = "org"
    USER = "user"
    JURISDICTION = "jurisdiction"

    def to_proto(self) -> namespace_pb2.Scope.ValueType:
        return namespace_pb2.Scope.Value(f"SCOPE_{self.name}")

    @classmethod
    def from_proto(cls, number: namespace_pb2.Scope.ValueType) -> Self:
        try:
            return cls[namespace_pb2.Scope.Name(number).removeprefix("SCOPE_")]
        except (KeyError, ValueError):
            raise Invalid(f"The scope is missing or unknown; use one of {', '.join(cls)}.") from None


REACHABLE: dict[Scope, frozenset[Scope]] = {
    Scope.MATTER: frozenset(Scope),
    Scope.FIRM: frozenset(Scope),
    Scope.ORG: frozenset({Scope.ORG, Scope.USER, Scope.JURISDICTION}),
    Scope.USER: frozenset({Scope.USER, Scope.JURISDICTION}),
    Scope.JURISDICTION: frozenset({Scope.JURISDICTION}),
}
"""For an agent of each scope, the scopes of the namespaces that it can ever reach."""
