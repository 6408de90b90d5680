"""The settings that local mode gives each service."""

import json
from pathlib import Path

from chambers_cli.local.adapters_file import ensure_adapters_file
from chambers_cli.local.keys import LocalKeys
from chambers_cli.local.ports import Addresses
from chambers_cli.local.services import NAMESPACES, Service


def settings_for(service: Service, data: Path, keys: LocalKeys, addresses: Addresses) -> dict[str, str]:
    """Environment variables, in which a private key is named only to the service that signs with it."""
    issuers = json.dumps([keys.issuer.model_dump(mode="json")])
    settings: dict[str, object] = {"listen": addresses[service], "data": data / service, "supervised": 1}
    match service:
        case Service.RUNTIME:
            settings |= {
                "gateway": addresses[Service.GATEWAY],
                "gateway_public_key": keys.public("gateway"),
                "runtime_key": keys.private("runtime"),
                "issuers": issuers,
            }
        case Service.GATEWAY:
            settings |= {
                "gateway_key": keys.private("gateway"),
                "gateway_public_key": keys.public("gateway"),
                "runtime_public_key": keys.public("runtime"),
                "issuers": issuers,
                "adapters": json.dumps({addresses[each]: names for each, names in NAMESPACES.items()}),
                "adapters_file": ensure_adapters_file(data),
            }
        case Service.DOC_EDIT | Service.ADAPTERS:
            settings |= {"gateway_public_key": keys.public("gateway")}
    return {f"CHAMBERS_{name.upper()}": str(value) for name, value in settings.items()}
