"""Where Langfuse is. The host has no default, so nothing goes to the SDK's own, which is a public cloud."""

from typing import Self

from pydantic import AliasChoices, Field, HttpUrl, SecretStr, model_validator
from pydantic_core import PydanticCustomError
from pydantic_settings import SettingsConfigDict

from chambers_core.errors import Invalid
from chambers_core.settings import Settings


class LangfuseSettings(Settings):
    model_config = SettingsConfigDict(validate_by_name=True)

    # These three keep the names that the SDK gave them.
    langfuse_base_url: HttpUrl | None = Field(
        None, validation_alias=AliasChoices("LANGFUSE_BASE_URL", "LANGFUSE_HOST")
    )
    langfuse_public_key: str = Field("", validation_alias="LANGFUSE_PUBLIC_KEY")
    langfuse_secret_key: SecretStr = Field(SecretStr(""), validation_alias="LANGFUSE_SECRET_KEY")

    langfuse_content: bool = False
    """Traces hold messages, replies, tool calls and errors, which are clients' privileged text."""
    langfuse_refresh_seconds: float = Field(60, gt=0)
    """How often prompts are fetched again."""

    @classmethod
    def required(cls) -> Self:
        """From the environment, for a command that is no use without Langfuse."""
        if (settings := cls.from_environment()).langfuse_base_url is None:
            raise Invalid(
                "Langfuse is not set up; set LANGFUSE_BASE_URL, LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY."
            )
        return settings

    @model_validator(mode="after")
    def _has_keys(self) -> Self:
        if self.langfuse_base_url and not (self.langfuse_public_key and self.langfuse_secret_key):
            why = "LANGFUSE_BASE_URL needs LANGFUSE_PUBLIC_KEY and LANGFUSE_SECRET_KEY"
            raise PydanticCustomError("keys", why)
        return self
