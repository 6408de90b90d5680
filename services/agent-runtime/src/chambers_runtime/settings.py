"""The runtime's settings."""

from pathlib import Path

from pydantic import DirectoryPath, Field, ImportString, SecretStr
from pydantic_settings import SettingsConfigDict

from chambers_core.auth.people import Issuer
from chambers_runtime.framework.langfuse.settings import LangfuseSettings
from chambers_runtime.models.protocol import ModelName
from chambers_runtime.models.scripted import Script
from chambers_runtime.shared.authorities.sources import AuthoritySettings
from chambers_vfs.kit import AdapterSettings


class RuntimeSettings(AdapterSettings, AuthoritySettings, LangfuseSettings):
    model_config = SettingsConfigDict(validate_by_name=True)

    gateway: str
    """The gateway's `host:port`."""
    runtime_key: Path
    """Shows the gateway that this is the runtime. It opens grants, and reaches no data."""
    issuers: list[Issuer]
    agents: DirectoryPath | None = None
    """A folder of the firm's own agents, served beside those that ship."""
    model: ModelName = "anthropic/claude-sonnet-4.6"
    """For agents that name none."""
    script: ImportString[Script] | None = None
    """As `module:function`. The scripted model then answers every run, and no API is called."""
    compact_at_tokens: int = Field(100_000, gt=0)
    """A longer thread is compacted. The model's window must hold this and one more step."""
    lease_seconds: float = Field(10, gt=0)
    """How long after a runtime's last sign of life another may take its runs over."""
    unheard_seconds: float = Field(30, gt=0)
    """How long a run that is not detached goes on with no listener."""
    runs_per_person: int = Field(512, gt=0)
    """How many runs one person may have going at one replica. A paused one does not count."""
    runs_per_firm: int = Field(2048, gt=0)
    heartbeat_seconds: float = Field(15, gt=0)

    # These two keep the names that the SDK gave them.
    anthropic_api_key: SecretStr | None = Field(None, validation_alias="ANTHROPIC_API_KEY")
    anthropic_base_url: str = Field("https://api.anthropic.com", validation_alias="ANTHROPIC_BASE_URL")
