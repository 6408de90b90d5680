"""`CheckMatters`: what the keeper of threads must know, so that an old thread is no way round a wall."""

from collections.abc import Sequence
from dataclasses import dataclass

from chambers_core.errors import TooLarge
from chambers_gateway.audit import Attempt, AuditLog
from chambers_gateway.denials import denial
from chambers_gateway.membership import Membership
from chambers_gateway.policy import Actor, Rule, Standing, visibility
from chambers_gateway.runs import Runs
from chambers_gateway.terms import thread_key
from chambers_vfs.ops import Scope
from chambers_vfs.oversight import MatterAccess
from chambers_vfs.paths import check_segment

CHECK_MATTERS = "check-matters"

_MOST_NAMED = 500


@dataclass(frozen=True)
class ThreadMatters:
    runs: Runs
    membership: Membership
    audit: AuditLog

    async def check(self, actor: Actor, matters: Sequence[str], thread_ids: Sequence[str]) -> MatterAccess:
        person, attempt = actor.caller.person, Attempt(CHECK_MATTERS, actor.caller)
        async with self.audit.refusals(attempt, Rule.BAD_REQUEST):
            if max(len(matters), len(thread_ids)) > _MOST_NAMED:
                raise TooLarge(f"The call names more than {_MOST_NAMED} matters or threads; split it.")
            for matter in matters:
                check_segment(matter)
        by_key = await self.runs.opened(person, [thread_key(each) for each in thread_ids])
        opened = {each: frozenset(by_key.get(thread_key(each), ())) for each in thread_ids}
        standings = await self.membership.standings(person, set(matters).union(*opened.values()))

        rule = Rule.MEMBERSHIP_UNKNOWN if Standing.UNKNOWN in standings.values() else Rule.ALLOWED
        await self.audit.record(attempt, rule)
        if rule is not Rule.ALLOWED:
            raise denial(rule)
        visible = frozenset(
            matter
            for matter, standing in standings.items()
            if visibility(person, Scope.MATTER, matter, standing) is Rule.ALLOWED
        )
        return MatterAccess(visible=visible, opened=opened)
