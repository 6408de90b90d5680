"""Settings, read from `CHAMBERS_*` environment variables. No secret has a default."""

from pathlib import Path
from typing import Literal, Self
from urllib.parse import quote

from pydantic import FilePath, HttpUrl, PositiveFloat, PositiveInt, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict, SettingsError

from chambers_core.data_location import check_location
from chambers_core.errors import Invalid

_PREFIX = "CHAMBERS_"


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix=_PREFIX, env_ignore_empty=True, frozen=True)

    @classmethod
    def from_environment(cls) -> Self:
        try:
            return cls()
        except ValidationError as error:
            problems = "; ".join(
                f"{_PREFIX}{str(each['loc'][0]).upper()}: {each['msg']}" if each["loc"] else each["msg"]
                for each in error.errors()
            )
            raise Invalid(f"The settings are wrong ({problems}); set them in the environment.") from None
        except SettingsError as error:
            raise Invalid(f"The settings are wrong ({error}); give that one as JSON.") from None


class TransportSettings(Settings):
    """Encryption of calls that leave this machine."""

    tls_certificate: FilePath | None = None
    """The certificate chain that this process presents, as server and as client, in PEM."""
    tls_key: FilePath | None = None
    """Its private key."""
    tls_authority: FilePath | None = None
    """The certificate authority of the services that this process calls, in place of the public ones."""
    tls_client_authority: FilePath | None = None
    """The certificate authority of callers. If it is set, every caller must present a certificate."""
    tls_by_mesh: bool = False
    """A mesh or proxy encrypts the traffic, so this process may use plaintext beyond loopback."""


class ServiceSettings(TransportSettings):
    """The settings of every service. Each adds its own in a subclass."""

    listen: str
    """`host:port`. Port 0 takes any free port."""
    data: Path
    """The folder for the service's database and files."""
    database: SecretStr | None = None
    """A `postgresql://` URL, where each service has its own schema. The default is SQLite."""
    supervised: bool = False
    """Stop when standard input closes, which happens however the supervisor exits."""
    drain_seconds: PositiveFloat = 10
    """How long calls in flight have to finish when the service is told to stop."""
    connection_seconds: PositiveFloat = 60
    """How often callers are asked to reconnect, and so find new replicas and certificates."""
    calls_per_person: PositiveInt = 1024
    """How many calls or streams one person may have open at one replica."""
    calls_per_firm: PositiveInt = 4096
    service_name: str = ""
    """The name in logs and telemetry. The default is the name of the package that was run."""
    log_level: Literal["debug", "info", "warning"] = "info"
    """`info` has a line for each call that fails, and `debug` for every call."""
    otlp_endpoint: HttpUrl | None = None
    """An OpenTelemetry collector's OTLP/HTTP address, for traces and metrics."""

    def database_url(self, service: str, *, is_temporary: bool = False) -> str:
        """Raises `Conflict` if `data` shows that the service last used another database."""
        url = self.database.get_secret_value() if self.database else ""
        if not is_temporary:
            check_location(self.data, url, service)
        if url:
            return f"{url}{'&' if '?' in url else '?'}schema={service}"
        return f"sqlite:///{quote(str(self.data / service))}.sqlite"
