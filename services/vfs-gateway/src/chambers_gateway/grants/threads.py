"""`CheckMatters`: tells the runtime which matters a thread has touched, so that walls cover old threads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from chambers_core.database import Database
from chambers_core.errors import TooLarge
from chambers_gateway.access import filings
from chambers_gateway.access.membership import MembershipClient
from chambers_gateway.access.policy import MembershipStatus, decide_visibility
from chambers_gateway.audit.log import AuditEvent, AuditLog
from chambers_gateway.grants.store import GrantStore
from chambers_gateway.grants.terms import to_thread_key
from chambers_gateway.rules import Rule
from chambers_vfs.admin import MAX_CHECKED_IDS, GatewayCall, MatterAccess
from chambers_vfs.ops import Scope
from chambers_vfs.paths import check_segment
from chambers_vfs.tickets import Caller


@dataclass(frozen=True)
class ThreadMatterChecker:
    database: Database
    store: GrantStore
    membership: MembershipClient
    audit: AuditLog

    async def check(self, caller: Caller, matters: Sequence[str], thread_ids: Sequence[str]) -> MatterAccess:
        person, event = caller.person, AuditEvent(GatewayCall.CHECK_MATTERS, caller)
        async with self.audit.on_refusal(event, Rule.BAD_REQUEST):
            if max(len(matters), len(thread_ids)) > MAX_CHECKED_IDS:
                raise TooLarge(f"The call names more than {MAX_CHECKED_IDS} matters or threads; split it.")
            for matter in matters:
                check_segment(matter)
        keys = [to_thread_key(each) for each in thread_ids]
        opened = _by_id(thread_ids, await self.store.opened_matters(person, keys))
        filed_in = _by_id(thread_ids, await self.database.read(filings.matters_by_thread, person, keys))
        statuses = await self.membership.statuses(
            person, set(matters).union(*opened.values(), *filed_in.values())
        )
        is_unknown = MembershipStatus.UNKNOWN in statuses.values()
        await self.audit.enforce(event, Rule.MEMBERSHIP_UNKNOWN if is_unknown else Rule.ALLOWED)
        visible = frozenset(
            matter
            for matter, status in statuses.items()
            if decide_visibility(person, Scope.MATTER, matter, status) is Rule.ALLOWED
        )
        return MatterAccess(visible=visible, opened=opened, filed_in=filed_in)


def _by_id(thread_ids: Sequence[str], by_key: Mapping[str, Iterable[str]]) -> dict[str, frozenset[str]]:
    return {each: frozenset(by_key.get(to_thread_key(each), ())) for each in thread_ids}
