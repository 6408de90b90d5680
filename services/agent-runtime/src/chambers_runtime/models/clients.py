"""Builds the SDK's own client for a host. The SDK is slow to import, so this module is imported lazily."""

from dataclasses import replace
from typing import Any

import anthropic
import httpx2
from pydantic import SecretStr

from chambers_runtime.models.hosts import ModelHost

Client = (
    anthropic.AsyncAnthropic
    | anthropic.AsyncAnthropicBedrock
    | anthropic.AsyncAnthropicBedrockMantle
    | anthropic.AsyncAnthropicVertex
)

_CONNECT_SECONDS = 10
# By default an idle connection closes after 5 seconds, so nearly every turn would wait for a TLS handshake.
# Load balancers commonly close theirs after 60.
_LIMITS = replace(anthropic.DEFAULT_CONNECTION_LIMITS, keepalive_expiry=50)
_GOOGLE_SCOPES = ["https://www.googleapis.com/auth/cloud-platform"]


def build_client(host: ModelHost, stall_seconds: float) -> Client:
    """Blocks, since it reads certificates and credentials from files."""
    key, token = _reveal(host.api_key), _reveal(host.auth_token)
    options: dict[str, Any] = {
        "base_url": host.base_url,
        "default_headers": {name: _reveal(value) for name, value in host.headers.items()},
        "http_client": anthropic.DefaultAioHttpClient(limits=_LIMITS),
        "timeout": httpx2.Timeout(stall_seconds, connect=_CONNECT_SECONDS),
        # The SDK's retries would be hidden from the client, and would ignore what other runs have found.
        "max_retries": 0,
        "open_telemetry": False,
    }
    aws: dict[str, Any] = {
        "aws_region": host.region,
        "aws_access_key": _reveal(host.aws_access_key),
        "aws_secret_key": _reveal(host.aws_secret_key),
        "aws_profile": host.aws_profile,
    }
    match host.provider:
        case "anthropic":
            # Otherwise ANTHROPIC_BASE_URL would get this firm's key.
            options["base_url"] = host.base_url or "https://api.anthropic.com"
            return anthropic.AsyncAnthropic(api_key=key, auth_token=token, **options)
        case "bedrock":
            # With any middleware, the SDK turns AWS's binary frames into server-sent events.
            middleware = [_PassThrough()]
            return anthropic.AsyncAnthropicBedrock(api_key=key, middleware=middleware, **aws, **options)
        case "bedrock-mantle":
            return anthropic.AsyncAnthropicBedrockMantle(api_key=key, **aws, **options)
        case "foundry":
            return anthropic.AsyncAnthropicFoundry(api_key=key, **options)
        case "vertex":
            assert host.region
            assert host.project
            if host.credentials_file:
                options["credentials"] = _load_service_account(str(host.credentials_file))
            return anthropic.AsyncAnthropicVertex(
                region=host.region, project_id=host.project, access_token=token, **options
            )


class _PassThrough(anthropic.Middleware):
    async def handle_async(self, request: anthropic.APIRequest, call_next: anthropic.AsyncCallNext) -> Any:
        return await call_next(request)


def _load_service_account(file: str) -> object:
    from google.oauth2.service_account import Credentials

    return Credentials.from_service_account_file(file, scopes=_GOOGLE_SCOPES)  # type: ignore[no-untyped-call]


def _reveal(secret: SecretStr | None) -> str | None:
    return None if secret is None else secret.get_secret_value()
