"""Lets in the calls that come straight from people, and keeps each person and firm to their share."""

from chambers_core.concurrency.limits import ConcurrencyLimiter
from chambers_core.rpc.channels import Context
from chambers_docedit.settings import DocEditSettings
from chambers_docedit.storage.keys import NAMESPACE
from chambers_vfs.kit import Call, TicketCheck
from chambers_vfs.ops import Op


class Admission(TicketCheck):
    def __init__(self, settings: DocEditSettings) -> None:
        super().__init__(settings.gateway_public_key, [NAMESPACE])
        self._calls = ConcurrencyLimiter.for_calls(settings)
        self._exports = ConcurrencyLimiter(
            "exports under way", settings.exports_per_person, settings.exports_per_firm
        )

    def admit(self, context: Context, path: str, *ops: Op) -> Call:
        call = super().admit(context, path, *ops)
        (self._exports if call.op is Op.DOWNLOAD else self._calls).track(context, call.caller.person)
        return call
