"""The VFS access that an agent asks for: an opt-in mapping, or an opt-out preset that it narrows."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass

from chambers_core.errors import Invalid
from chambers_vfs.namespaces import Catalogue
from chambers_vfs.ops import VERBS, Op, Scope

Access = Mapping[str, frozenset[Op]]
"""The verbs for each namespace."""

_ALL = frozenset(VERBS)
_READS = frozenset(op for op in VERBS if not op.writes)


@dataclass(frozen=True)
class VfsConfig:
    """Access that is resolved against the catalogue at each run. Each method returns a new config."""

    resolve: Callable[[Catalogue], Access]
    """Raises `Invalid` if the config does not fit the catalogue."""

    def without(self, *namespaces: str) -> "VfsConfig":
        return self._narrow("without", namespaces, named=frozenset(), others=_ALL)

    def only(self, *namespaces: str) -> "VfsConfig":
        return self._narrow("only", namespaces, named=_ALL, others=frozenset())

    def readonly(self, *namespaces: str) -> "VfsConfig":
        """Removes the write verbs from these namespaces."""
        if not namespaces:
            # That looks like "make everything read-only", but would leave every write open.
            raise Invalid("readonly() names no namespace; name each one that is to be read-only.")
        return self._narrow("readonly", namespaces, named=_READS, others=_ALL)

    def with_(self, other: "VfsConfig | Mapping[str, Iterable[str]]") -> "VfsConfig":
        added = to_vfs_config(other)

        def resolve(catalogue: Catalogue) -> Access:
            ours, theirs = self.resolve(catalogue), added.resolve(catalogue)
            return {
                name: ours.get(name, frozenset()) | theirs.get(name, frozenset())
                for name in {**ours, **theirs}
            }

        return VfsConfig(resolve)

    def _narrow(
        self, method: str, names: Collection[str], *, named: frozenset[Op], others: frozenset[Op]
    ) -> "VfsConfig":
        def resolve(catalogue: Catalogue) -> Access:
            access = self.resolve(catalogue)
            for name in names:
                # Ignoring a typo in `without("quote")` would leave `quotes` open.
                if name not in access and name not in catalogue.pending:
                    raise Invalid(f"{method}({name!r}) names none of its namespaces; {_choose_from(access)}.")
            kept = {name: ops & (named if name in names else others) for name, ops in access.items()}
            return {name: ops for name, ops in kept.items() if ops}

        return VfsConfig(resolve)


def preset(scope: str) -> VfsConfig:
    """Every namespace of that scope, with all its verbs, including namespaces that are added later."""
    if scope not in tuple(Scope):
        raise Invalid(f"preset({scope!r}) names no scope; {_choose_from(Scope)}.")
    return VfsConfig(
        lambda catalogue: {
            name: _ALL.intersection(namespace.ops)
            for name, namespace in catalogue.namespaces.items()
            if namespace.scope == scope
        }
    )


def to_vfs_config(vfs: VfsConfig | Mapping[str, Iterable[str]]) -> VfsConfig:
    if isinstance(vfs, VfsConfig):
        return vfs
    if not isinstance(vfs, Mapping):
        raise Invalid("give a mapping of namespaces to verbs, or a preset such as MATTER_VFS.")
    wanted = {name: _parse_verbs(name, verbs) for name, verbs in vfs.items()}

    def resolve(catalogue: Catalogue) -> Access:
        # If an adapter is down, the agent loses only that adapter's namespaces.
        access = {name: ops for name, ops in wanted.items() if name not in catalogue.pending}
        for name, ops in access.items():
            if name not in catalogue.namespaces:
                raise Invalid(f"there is no namespace {name!r}; {_choose_from(catalogue.namespaces)}.")
            supported = _ALL.intersection(catalogue.namespaces[name].ops)
            if missing := ops - supported:
                raise Invalid(f"{name} has no {min(missing)}; {_choose_from(supported)}.")
        return access

    return VfsConfig(resolve)


def _parse_verbs(namespace: str, verbs: Iterable[str]) -> frozenset[Op]:
    listed = list(verbs) if isinstance(verbs, Iterable) else []
    if not listed or any(verb not in VERBS for verb in listed):
        raise Invalid(f"{namespace} needs a list of verbs; {_choose_from(VERBS)}.")
    return frozenset(map(Op, listed))


def _choose_from(names: Iterable[str]) -> str:
    return f"choose from {', '.join(sorted(names)) or 'those that an adapter serves'}"


MATTER_VFS = preset(Scope.MATTER)
FIRM_VFS = preset(Scope.FIRM)
USER_VFS = preset(Scope.USER)
