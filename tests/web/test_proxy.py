"""What the proxy lets through, and to whom."""

from contextlib import closing
from http.client import HTTPConnection
from importlib import import_module
from urllib.parse import urlsplit

import pytest

from tests.support.web_stack import ROOT

LIST = "/chambers.vfs.v1.VfsService/List"
HIDDEN = {
    "VfsService": {
        "Load",
        "Assign",
        "GetMatter",
        "UpdateMatter",
        "Explain",
        "ListAudit",
        "CheckMatters",
        "CheckTicket",
        "OpenGrant",
        "DeriveGrant",
        "AuthorizeCap",
        "RenewGrant",
        "OpenOwnGrant",
        "ExportMatter",
        "EraseMatter",
    },
    "AgentService": {"DescribeAgent", "GetAddresses"},
    "DocEditService": set(),
    "TableService": set(),
}
"""The hidden methods of each service that a frontend calls. Other services are hidden entirely."""


def request(stack, method, path, **headers):
    with closing(HTTPConnection(urlsplit(stack.url).netloc)) as connection:
        empty_message = bytes(5) if method == "POST" else None
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        connection.request(
            method, path, empty_message, {"content-type": "application/grpc-web+proto", **headers}
        )
        response = connection.getresponse()
        response.body = response.read()
        return response


def reaches_a_service(response):
    return "grpc-status" in response.headers or b"grpc-status" in response.body


def every_call():
    for file in sorted((ROOT / "protos").rglob("*.proto")):
        module = import_module(".".join(file.relative_to(ROOT / "protos").with_suffix("").parts) + "_pb2")
        for service in module.DESCRIPTOR.services_by_name.values():
            yield from ((service, method.name) for method in service.methods)


def test_exactly_the_calls_for_a_frontend_are_exposed(stack):
    expected, found = {}, {}
    for service, call in every_call():
        path = f"/{service.full_name}/{call}"
        expected[path] = call not in HIDDEN.get(service.name, {call})
        response = request(stack, "POST", path)
        found[path] = reaches_a_service(response)
        assert found[path] or response.status == 404, path
    assert found == expected


@pytest.mark.parametrize(
    "path",
    [
        "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo",
        "/grpc.reflection.v1.ServerReflection/ServerReflectionInfo",
        "/grpc.health.v1.Health/Check",
        f"{LIST}/../OpenGrant",
        f"{LIST}/%2E%2E/OpenGrant",
    ],
)
def test_other_paths_are_not_exposed(stack, path):
    assert request(stack, "POST", path).status == 404


@pytest.mark.parametrize(
    "origin", ["https://other.example", "https://app.example.org", "http://app.example", "null"]
)
def test_a_foreign_origin_is_refused(stack, origin):
    preflight = request(stack, "OPTIONS", LIST, origin=origin, access_control_request_method="POST")
    call = request(stack, "POST", LIST, origin=origin, authorization=f"Bearer {stack.token()}")
    for response in (preflight, call):
        assert (response.status, response.headers["access-control-allow-origin"]) == (404, None)


def test_a_configured_origin_may_call(stack):
    for origin in (stack.url, "https://app.example"):
        preflight = request(stack, "OPTIONS", LIST, origin=origin, access_control_request_method="POST")
        assert "authorization" in preflight.headers["access-control-allow-headers"]
        call = request(stack, "POST", LIST, origin=origin)
        assert reaches_a_service(call)
        for response in (preflight, call):
            assert response.headers.get_all("access-control-allow-origin") == [origin]


def test_the_page_comes_with_security_headers(stack):
    page = request(stack, "GET", "/")
    assert b"Blank" in page.body
    policy = page.headers["content-security-policy"]
    assert all(rule in policy for rule in ("default-src 'self';", "frame-ancestors 'none'"))
    assert (page.headers["x-content-type-options"], page.headers["referrer-policy"]) == (
        "nosniff",
        "no-referrer",
    )
    assert request(stack, "GET", "/assets/").status == 404
