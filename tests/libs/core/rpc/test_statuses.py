"""Errors survive a round trip through gRPC."""

import asyncio
import re

import grpc
import pytest
from google.rpc import error_details_pb2, status_pb2

from chambers_core import errors
from chambers_core.rpc.channels import connect
from chambers_core.rpc.statuses import translate_errors
from chambers_core.serving import Api, grpc_server
from tests.support.trust import free_address

CODES = {
    errors.Invalid: "INVALID_ARGUMENT",
    errors.NotFound: "NOT_FOUND",
    errors.Denied: "PERMISSION_DENIED",
    errors.Unauthenticated: "UNAUTHENTICATED",
    errors.Conflict: "ABORTED",
    errors.TooLarge: "RESOURCE_EXHAUSTED",
    errors.Unavailable: "UNAVAILABLE",
    errors.Internal: "INTERNAL",
}


@pytest.fixture(params=["unary_unary", "unary_stream", "stream_unary"])
async def call_raising(request, trust, tmp_path):
    """Calls a method of each shape, which raises the given error."""
    shape, raising = request.param, []

    async def answer(request, context):
        raise raising.pop()

    async def stream(request, context):
        yield b"first"
        raise raising.pop()

    def add(_, server):
        handler = getattr(grpc, f"{shape}_rpc_method_handler")(stream if shape == "unary_stream" else answer)
        server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler("T", {"Fail": handler})])

    async def call_raising(error):
        raising.append(error)
        rpc = getattr(channel, shape)("/T/Fail")
        call = rpc() if shape == "stream_unary" else rpc(b"")
        return [each async for each in call] if shape == "unary_stream" else await call

    async with (
        grpc_server(trust.adapter_settings(tmp_path), Api("T", add, None)) as address,
        connect(address) as channel,
    ):
        yield call_raising


async def test_every_error_has_its_code_and_arrives_as_itself(call_raising):
    assert set(CODES) == {
        each for each in errors.ChambersError.__subclasses__() if each.__name__ in vars(errors)
    }
    for kind, code in CODES.items():
        with pytest.raises(grpc.aio.AioRpcError) as failure:
            await call_raising(kind("Clause “7” is 100% gone."))
        status = status_pb2.Status.FromString(failure.value.trailing_metadata()["grpc-status-details-bin"])
        info = error_details_pb2.ErrorInfo.FromString(status.details[0].value)
        assert (failure.value.code().name, info.domain) == (code, "chambers")

        with pytest.raises(kind, match=r"^Clause “7” is 100% gone\.$"), translate_errors("the service"):
            raise failure.value


@pytest.mark.parametrize("kind", [errors.Denied, errors.DeniedForNow])
async def test_a_membership_outage_is_distinguished_from_a_denial(call_raising, kind):
    with pytest.raises(errors.Denied) as failure, translate_errors("the service"):
        await call_raising(kind("No."))

    assert type(failure.value) is kind


async def test_a_long_message_is_cut_and_keeps_its_code(call_raising):
    with pytest.raises(errors.Invalid, match=r"^契+$"), translate_errors("the service"):
        await call_raising(errors.Invalid("契" * 20_000))


async def test_an_internal_error_gives_an_id_and_none_of_its_text(call_raising, caplog):
    words = "privileged".upper()

    with pytest.raises(errors.Internal) as internal, translate_errors("the service"):
        await call_raising(KeyError(words))

    assert f"Internal error {re.search('[0-9a-f]{12}', internal.value.message)[0]}: KeyError" in caplog.text
    assert words not in internal.value.message + caplog.text


async def test_a_peer_that_is_down_or_silent_is_named():
    async with connect(free_address()) as channel, asyncio.timeout(20):
        rpc = channel.unary_unary("/T/Fail")
        with (
            pytest.raises(errors.Unavailable, match="Cannot reach the gateway"),
            translate_errors("the gateway"),
        ):
            await rpc(b"")
        with (
            pytest.raises(errors.Unavailable, match="from the gateway in time"),
            translate_errors("the gateway"),
        ):
            await rpc(b"", wait_for_ready=True, timeout=0.05)
