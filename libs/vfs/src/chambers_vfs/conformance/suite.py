"""Runs the checks that an adapter's declared ops select."""

import pathlib
from collections.abc import AsyncIterator, Awaitable, Callable

from chambers_core.errors import Invalid
from chambers_core.rpc.channels import connect
from chambers_vfs.conformance import server
from chambers_vfs.conformance.checks import (
    admitting,
    content,
    custody,
    describing,
    isolation,
    mistakes,
    writing,
)
from chambers_vfs.conformance.failures import Failed, NotChecked
from chambers_vfs.conformance.line import Line
from chambers_vfs.conformance.report import Outcome, Report, Result
from chambers_vfs.conformance.visitor import Visitor
from chambers_vfs.namespaces import Namespace

CHECKS = (
    describing.description,
    describing.undeclared_ops,
    admitting.no_ticket,
    admitting.forged_ticket,
    admitting.expired_ticket,
    admitting.other_token,
    admitting.other_adapter,
    admitting.other_op,
    admitting.other_path,
    mistakes.bad_paths,
    mistakes.bad_page_tokens,
    content.samples,
    content.reading,
    content.stat,
    content.listing,
    content.search,
    content.paging,
    content.downloading,
    content.uploading,
    isolation.firms_apart,
    isolation.scopes_apart,
    isolation.inboxes_apart,
    admitting.paths_in_bodies,
    mistakes.missing_things,
    mistakes.bad_bodies,
    writing.request_id_required,
    writing.request_id_repeats,
    writing.request_id_reused,
    writing.request_id_scoped,
    writing.versions,
    custody.export_erase_tickets,
    custody.exporting,
    custody.erasing,
)
_FOUNDATIONS = (describing.description, content.samples)
"""If one of these fails, the checks after it would all fail for the same reason."""


async def check(
    address: str, gateway_key: pathlib.Path, on_result: Callable[[Result], object] | None = None
) -> Report:
    """Check every namespace at the address. Raises `Unavailable` if nothing answers there."""
    results = []
    async with connect(address) as channel:
        async for result in _results(Line(channel, gateway_key)):
            if on_result:
                on_result(result)
            results.append(result)
    return Report(tuple(results))


async def _results(line: Line) -> AsyncIterator[Result]:
    namespaces: list[Namespace] = []

    async def describe() -> None:
        namespaces.extend(await server.namespaces_on(line))

    yield await _judged("", "describe", describe(), server.DESCRIBE_REMEDY)
    yield await _judged("", "describe-credential", server.describe_credential(line), server.CREDENTIAL_REMEDY)
    yield await _judged("", "health", server.health(line), server.HEALTH_REMEDY)
    for namespace in namespaces:
        blocked = ""
        for each in (each for each in CHECKS if each.applies_to(namespace)):
            if blocked:
                yield Result(namespace.name, each.name, Outcome.SKIPPED, f"mend {blocked} first.")
                continue
            visitor = Visitor.fresh(line, namespace)
            result = await _judged(namespace.name, each.name, each.run(visitor), each.remedy)
            if result.outcome is Outcome.FAILED and each in _FOUNDATIONS:
                blocked = each.name
            yield result


async def _judged(namespace: str, name: str, run: Awaitable[None], remedy: str) -> Result:
    try:
        await run
    except NotChecked as reason:
        return Result(namespace, name, Outcome.SKIPPED, str(reason))
    except Failed as failure:
        return Result(namespace, name, Outcome.FAILED, str(failure), remedy)
    except Invalid as error:
        detail = f"An answer holds a malformed path or JSON object. {error.message}"
        return Result(namespace, name, Outcome.FAILED, detail, remedy)
    return Result(namespace, name, Outcome.PASSED)
