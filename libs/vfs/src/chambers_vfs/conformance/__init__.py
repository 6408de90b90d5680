"""The conformance suite, which checks over gRPC that an adapter behaves as the gateway expects."""

from chambers_vfs.conformance.suite import (
    CheckOutcome,
    CheckResult,
    ConformanceReport,
    Trial,
    check,
    on_trial,
)

__all__ = ["CheckOutcome", "CheckResult", "ConformanceReport", "Trial", "check", "on_trial"]
