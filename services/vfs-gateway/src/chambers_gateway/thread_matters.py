"""`CheckMatters`: what the keeper of threads must know, so that an old thread is no way round a wall."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from chambers_core.database import Database
from chambers_core.errors import TooLarge
from chambers_gateway import filings
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, Standing, visibility
from chambers_gateway.runs import Runs
from chambers_gateway.terms import thread_key
from chambers_vfs.ops import Scope
from chambers_vfs.oversight import MOST_CHECKED, GatewayCall, MatterAccess
from chambers_vfs.paths import check_segment


@dataclass(frozen=True)
class ThreadMatters:
    database: Database
    runs: Runs
    membership: Membership
    audit: AuditLog

    async def check(self, actor: Actor, matters: Sequence[str], thread_ids: Sequence[str]) -> MatterAccess:
        person, attempt = actor.caller.person, Attempt(GatewayCall.CHECK_MATTERS, actor.caller)
        async with self.audit.refusals(attempt, Rule.BAD_REQUEST):
            if max(len(matters), len(thread_ids)) > MOST_CHECKED:
                raise TooLarge(f"The call names more than {MOST_CHECKED} matters or threads; split it.")
            for matter in matters:
                check_segment(matter)
        keys = [thread_key(each) for each in thread_ids]
        opened = _by_id(thread_ids, await self.runs.opened(person, keys))
        filed_in = _by_id(thread_ids, await self.database.read(filings.matters_given, person, keys))
        standings = await self.membership.standings(
            person, set(matters).union(*opened.values(), *filed_in.values())
        )

        rule = Rule.MEMBERSHIP_UNKNOWN if Standing.UNKNOWN in standings.values() else Rule.ALLOWED
        await self.audit.record(attempt, rule)
        if rule is not Rule.ALLOWED:
            raise denial(rule)
        visible = frozenset(
            matter
            for matter, standing in standings.items()
            if visibility(person, Scope.MATTER, matter, standing) is Rule.ALLOWED
        )
        return MatterAccess(visible=visible, opened=opened, filed_in=filed_in)


def _by_id(thread_ids: Sequence[str], by_key: Mapping[str, Iterable[str]]) -> dict[str, frozenset[str]]:
    return {each: frozenset(by_key.get(thread_key(each), ())) for each in thread_ids}
