"""The checks of one namespace. Each gets a visitor from a firm of its own, so none sees another's data."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.namespaces import Namespace
from chambers_vfs.ops import Op

Run = Callable[[Visitor], Awaitable[None]]

CALLED_OPS = (Op.READ, Op.LIST, Op.STAT, Op.CREATE, Op.EDIT, Op.UPLOAD, Op.DOWNLOAD, Op.LOAD)
"""Those that `AdapterService` has a call for."""


@dataclass(frozen=True)
class Check:
    run: Run
    remedy: str
    ops: tuple[Op, ...]
    where: Callable[[Namespace], bool]

    @property
    def name(self) -> str:
        return self.run.__name__.replace("_", "-")

    def applies_to(self, namespace: Namespace) -> bool:
        return self.where(namespace) and (not self.ops or any(op in namespace.ops for op in self.ops))


def mended_by(
    remedy: str, *ops: Op, where: Callable[[Namespace], bool] = lambda _: True
) -> Callable[[Run], Check]:
    """Make a check, for namespaces that declare any of `ops`, if some are given, and `where` it holds."""
    return lambda run: Check(run, remedy, ops, where)


def called_ops(visitor: Visitor) -> list[Op]:
    return [op for op in CALLED_OPS if visitor.supports(op)]
