"""The ticket check, and the call that comes out of it."""

import hashlib
import pathlib
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from chambers_core.auth.tokens import VerifiedToken, Verifier
from chambers_core.errors import Denied
from chambers_core.requests import RequestKey
from chambers_core.rpc.channels import Context, bearer_token
from chambers_vfs.callers import Caller
from chambers_vfs.kit.sources import SourceFile
from chambers_vfs.ops import Op
from chambers_vfs.paths import Path
from chambers_vfs.tickets import Ticket, audience_of


@dataclass(frozen=True)
class Call:
    """A call that the gateway has allowed."""

    caller: Caller
    op: Op
    path: Path
    sources: tuple[Path, ...]
    """Other paths that the gateway has allowed this call to read."""
    expires_at: int
    """When the ticket lapses, in seconds since the epoch. A stream must end then."""
    ticket: str = field(default="", kw_only=True, repr=False, compare=False)
    """The token itself, for `Grants.matters_of_ticket`."""

    @property
    def firm(self) -> str:
        """Belongs in every row and every lookup."""
        return self.caller.person.firm

    def writing(
        self, request_id: str, body: bytes, files: Mapping[Path, SourceFile] | None = None
    ) -> "Write":
        """This call as a write, where `body` is everything that a repeat must send again unchanged."""
        run_id = self.caller.run.id if self.caller.run else ""
        # With the run in the digest, one run cannot collect the result of another's write.
        digest = hashlib.sha256(run_id.encode() + b"\0" + body).hexdigest()
        key = RequestKey(self.firm, self.caller.person.id, self.op, str(self.path), request_id, digest)
        return Write(
            self.caller,
            self.op,
            self.path,
            self.sources,
            self.expires_at,
            key,
            files or {},
            ticket=self.ticket,
        )


@dataclass(frozen=True)
class Write(Call):
    request: RequestKey
    """Give this to `chambers_core.requests.once`, inside the write's transaction."""
    files: Mapping[Path, SourceFile]
    """The bytes of each source that another process holds. Those that this one holds are not here."""


@dataclass(frozen=True)
class MatterCall(Call):
    """An admin's export or erasure. Its path is `<namespace>://<matter>`, whatever the namespace's scope."""

    openers: Mapping[str, bool]
    """The threads that opened the matter, or the runs if they had none, and whether each opened others."""
    readers: Mapping[str, bool]
    """Likewise those that were given its files in an inbox, and whether each touched another client's."""
    originals: Sequence[tuple[str, Path]]
    """What was filed in the matter from this namespace's inboxes, each after the id of whose it is."""

    @property
    def matter(self) -> str:
        return self.path.scope_ref


class TicketCheck:
    """Admits calls that bear the gateway's ticket for one of these namespaces."""

    def __init__(self, gateway_public_key: pathlib.Path, namespaces: Iterable[str]) -> None:
        self._verifier = Verifier(Ticket, gateway_public_key, [audience_of(name) for name in namespaces])

    def admit(self, context: Context, path: str, *ops: Op) -> Call:
        """The call, if its ticket covers `path` and is for one of `ops`."""
        return call_under(self.ticket_of(context), path, *ops)

    def admit_token(self, ticket: str, path: str, *ops: Op) -> Call:
        """For a second ticket, which comes in the request itself."""
        return call_under(self._verifier.verify(ticket), path, *ops)

    def ticket_of(self, context: Context) -> VerifiedToken[Ticket]:
        """For a call whose path comes later. Give it to `call_under` then."""
        return self._verifier.verify(bearer_token(context))


def call_under(verified: VerifiedToken[Ticket], path: str, *ops: Op) -> Call:
    ticket, asked = verified.claims, Path.parse(path)
    if ticket.op not in ops or not ticket.path.covers(asked):
        raise Denied("The ticket is for another op or path; ask the gateway for one that fits this call.")
    return Call(ticket.caller, ticket.op, asked, ticket.sources, verified.expires_at, ticket=verified.token)
