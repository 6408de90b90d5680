"""Checks a conformance report on the built-in adapters."""

from chambers_ops.services import NAMESPACES, Service
from chambers_vfs.conformance import CheckOutcome


def assert_conforms(report, service: Service) -> None:
    assert {result.outcome for result in report.results} == {CheckOutcome.PASSED}, str(report)
    for check in ("samples", "firms-apart"):
        assert {each.namespace for each in report.results if each.check == check} == set(NAMESPACES[service])
