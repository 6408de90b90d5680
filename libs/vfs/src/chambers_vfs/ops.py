"""What can be done to a path, and what a path's scopeRef can name."""

from chambers.vfs.v1 import namespace_pb2
from chambers_vfs.proto_enums import ProtoEnum


class Op(ProtoEnum, proto=namespace_pb2.Op):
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


VERBS = (Op.READ, Op.LIST, Op.STAT, Op.CREATE, Op.EDIT)
"""The ops that an agent may be given. The others are for people."""


class Scope(ProtoEnum, proto=namespace_pb2.Scope):
    MATTER = "matter"
    FIRM = "firm"
    ORG = "org"
    USER = "user"
    JURISDICTION = "jurisdiction"


REACHABLE: dict[Scope, frozenset[Scope]] = {
    Scope.MATTER: frozenset(Scope),
    Scope.FIRM: frozenset(Scope),
    Scope.ORG: frozenset({Scope.ORG, Scope.USER, Scope.JURISDICTION}),
    Scope.USER: frozenset({Scope.USER, Scope.JURISDICTION}),
    Scope.JURISDICTION: frozenset({Scope.JURISDICTION}),
}
"""For an agent of each scope, the scopes of the namespaces that it can ever reach."""
