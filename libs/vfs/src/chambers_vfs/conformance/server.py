"""The checks of a server as a whole."""

from grpc import StatusCode
from grpc_health.v1 import health_pb2, health_pb2_grpc

from chambers.adapter.v1.adapter_pb2 import DescribeRequest
from chambers_core.auth.tokens import RuntimeCredential
from chambers_core.errors import Invalid, Unavailable
from chambers_vfs.conformance.failures import Failed, Refusal, refused, require
from chambers_vfs.conformance.line import TIMEOUT_SECONDS, Line, refusals_of
from chambers_vfs.namespaces import Namespace
from chambers_vfs.paths import NAMESPACE_NAME
from chambers_vfs.tickets import DescribeCredential

DESCRIBE_REMEDY = (
    "Serve AdapterService, trusting the public half of the gateway key that the suite signs with. Name each "
    "namespace once, in lower-case letters, digits and hyphens, with its scope and each of its ops once."
)
CREDENTIAL_REMEDY = (
    f"Answer Describe with UNAUTHENTICATED unless it bears the gateway's token of type "
    f"{DescribeCredential.TYPE}, for the audience {DescribeCredential.AUDIENCE}."
)
HEALTH_REMEDY = "Serve grpc.health.v1.Health, and answer SERVING for the empty service name."


async def namespaces_on(line: Line) -> list[Namespace]:
    try:
        described = (await line.describe()).namespaces
    except Refusal as refusal:
        if refusal.code in (StatusCode.UNAVAILABLE, StatusCode.DEADLINE_EXCEEDED):
            raise Unavailable("Cannot reach the adapter; check its address and that it is running.") from None
        raise
    require(described, "Describe names no namespace.")
    require(len({each.name for each in described}) == len(described), "Describe names a namespace twice.")
    namespaces = []
    for each in described:
        require(NAMESPACE_NAME.fullmatch(each.name), f"{each.name!r} cannot name a namespace.")
        try:
            namespaces.append(Namespace.from_proto(each))
        except Invalid as error:
            raise Failed(f"The scope, an op or a schema of {each.name} is wrong. {error.message}") from None
        require(len(namespaces[-1].ops) == len(each.operations), f"{each.name} declares an op twice.")
    return namespaces


async def describe_credential(line: Line) -> None:
    unfit = {
        "no token": "",
        "an expired token": line.signer.sign(DescribeCredential(), lifetime=-30).token,
        "another kind of token": line.signer.cached_token(RuntimeCredential()),
    }
    for what, token in unfit.items():
        call = line.send("Describe", DescribeRequest(), token)
        await refused(f"Describe with {what}", call, StatusCode.UNAUTHENTICATED)


async def health(line: Line) -> None:
    with refusals_of("The health check"):
        ask = health_pb2_grpc.HealthStub(line.channel).Check  # type: ignore[attr-defined]
        answer = await ask(health_pb2.HealthCheckRequest(), timeout=TIMEOUT_SECONDS)
    require(
        answer.status == health_pb2.HealthCheckResponse.SERVING, "The server says that it is not serving."
    )
