"""The gateway's settings."""

from collections import Counter
from pathlib import Path

from pydantic import PositiveInt, field_validator

from chambers_core.auth.people import Issuer
from chambers_core.settings import ServiceSettings


class GatewaySettings(ServiceSettings):
    gateway_key: Path
    """Signs grants and tickets. No other service has it."""
    gateway_public_key: Path
    runtime_public_key: Path
    issuers: list[Issuer]
    adapters: dict[str, list[str]]
    """Each adapter's address, and the namespaces that it may serve."""
    adapters_file: Path | None = None
    """More adapters, as TOML lines such as `timesheets = "127.0.0.1:7500"`. Changes need no restart."""
    calls_per_adapter: PositiveInt = 64
    """How many calls may be in flight to one adapter. One firm may use three quarters. The rest wait."""

    @field_validator("adapters")
    @classmethod
    def _check_one_adapter_per_namespace(cls, adapters: dict[str, list[str]]) -> dict[str, list[str]]:
        owners = Counter(name for names in adapters.values() for name in names)
        if shared := [name for name, count in owners.items() if count > 1]:
            raise ValueError(f"more than one adapter is given {', '.join(shared)}")
        return adapters
