"""Langfuse's settings. The host has no default, so nothing is sent to the SDK's default, a public cloud."""

from typing import Self

from pydantic import AliasChoices, Field, HttpUrl, SecretStr, model_validator
from pydantic_settings import SettingsConfigDict

from chambers_core.errors import Invalid
from chambers_core.settings import Settings


class LangfuseSettings(Settings):
    model_config = SettingsConfigDict(validate_by_name=True)

    # These three use the SDK's own variable names.
    langfuse_base_url: HttpUrl | None = Field(
        None, validation_alias=AliasChoices("LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    )
    langfuse_public_key: str = Field("", validation_alias="LANGFUSE_PUBLIC_KEY")
    langfuse_secret_key: SecretStr = Field(SecretStr(""), validation_alias="LANGFUSE_SECRET_KEY")

    langfuse_content: bool = False
    """Whether traces include messages, replies, tool calls and errors, which are clients' privileged text."""
    langfuse_refresh_seconds: float = Field(60, gt=0)
    """How often prompts are fetched again."""

    @classmethod
    def required(cls) -> Self:
        """Reads the environment, and raises `Invalid` if Langfuse is not configured."""
        if (settings := cls.from_environment()).langfuse_base_url is None:
            raise Invalid(
                "Langfuse is not set up; set LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY."
            )
        return settings

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        if self.langfuse_base_url and not (self.langfuse_public_key and self.langfuse_secret_key):
            raise ValueError("LANGFUSE_BASE_URL needs LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY")
        return self
