"""The conformance suite: what the gateway relies on in an adapter, checked over gRPC."""

from chambers_vfs.conformance.report import Outcome, Report, Result
from chambers_vfs.conformance.suite import check
from chambers_vfs.conformance.trial import Trial, on_trial

__all__ = ["Outcome", "Report", "Result", "Trial", "check", "on_trial"]
