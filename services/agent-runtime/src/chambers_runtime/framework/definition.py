"""What an agent is."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import BaseModel, ConfigDict, Field, InstanceOf, ValidationError, field_validator
from pydantic_core import PydanticCustomError

from chambers_core.errors import Invalid
from chambers_core.people import Name, Principal
from chambers_core.validation import problems
from chambers_runtime.framework.vfs_config import Access, VfsConfig, config_of
from chambers_runtime.models.protocol import ModelName
from chambers_vfs.namespaces import Catalogue
from chambers_vfs.ops import REACHABLE, Scope

MAX_STEPS = 20


class AgentDefinition(BaseModel):
    """Made by `define_agent`, and never changed."""

    model_config = ConfigDict(frozen=True)

    slug: Annotated[str, Field(pattern=r"^[a-z][a-z0-9]*(-[a-z0-9]+)*$", max_length=63)]
    prompt: str
    name: Name
    model: ModelName | None
    principals: frozenset[Principal]
    scope: Scope
    vfs: InstanceOf[VfsConfig]
    max_steps: Annotated[int, Field(strict=True, ge=1, le=MAX_STEPS)]

    def access(self, catalogue: Catalogue) -> Access:
        """What its `vfs` comes to with the namespaces that exist now. Raises `Invalid` if they do not fit."""
        try:
            access = self.vfs.resolve(catalogue)
        except Invalid as error:
            raise _mistake(self.slug, f"vfs: {error.message}") from None
        for name in access:
            if catalogue.namespaces[name].scope not in REACHABLE[self.scope]:
                why = f"an agent of {self.scope} scope can never reach {name}; drop it, or change the scope"
                raise _mistake(self.slug, f"vfs: {why}")
        return access

    @field_validator("prompt", mode="before")
    @classmethod
    def _read_prompt(cls, prompt: object) -> object:
        if isinstance(file := prompt, Path):
            try:
                prompt = file.read_text(encoding="utf-8")
            except (OSError, UnicodeError):
                raise _field_error(f"cannot read {file.name}; put it there as UTF-8 text") from None
        if isinstance(prompt, str) and not prompt.strip():
            raise _field_error("it is blank; say what the agent is for")
        return prompt

    @field_validator("principals")
    @classmethod
    def _admit_someone(cls, principals: frozenset[Principal]) -> frozenset[Principal]:
        if not principals:
            raise _field_error("nobody could run it; name one, or leave the field out to admit all")
        return principals

    @field_validator("vfs", mode="before")
    @classmethod
    def _read_vfs(cls, vfs: Any) -> VfsConfig:
        try:
            return config_of({} if vfs is None else vfs)
        except Invalid as error:
            raise _field_error(error.message) from None


def define_agent(
    *,
    slug: str,
    prompt: str | Path,
    name: str | None = None,
    model: str | None = None,
    principals: Iterable[str] = tuple(Principal),
    scope: str = Scope.USER,
    vfs: VfsConfig | Mapping[str, Iterable[str]] | None = None,
    max_steps: int = MAX_STEPS,
) -> AgentDefinition:
    """Define an agent. What is left out defaults to the least: no VFS, and the person's own scope.

    Args:
        slug: What callers ask for, such as `matter-intake`.
        prompt: The system prompt, or the file that holds it.
        name: What lawyers see, also as the author of its suggestions. Defaults to the slug.
        model: Such as `anthropic/claude-sonnet-4.6`. Defaults to the runtime's.
        principals: Who may run it: any of `lawyer`, `admin` and `service`.
        scope: What a run is about: a `matter`, `firm`, `org`, `user` or `jurisdiction`.
        vfs: The verbs that it may use in each namespace, or a preset.
        max_steps: How many replies the model may give in one run.
    """
    fields = {
        "slug": slug,
        "prompt": prompt,
        "name": slug if name is None else name,
        "model": model,
        "principals": principals,
        "scope": scope,
        "vfs": vfs,
        "max_steps": max_steps,
    }
    try:
        return AgentDefinition.model_validate(fields)
    except ValidationError as error:
        raise _mistake(slug, problems(error)) from None


def _mistake(slug: str, what: str) -> Invalid:
    return Invalid(f"The agent {slug!r} is wrongly defined: {what.rstrip('.')}.")


def _field_error(why: str) -> PydanticCustomError:
    return PydanticCustomError("definition", "{why}", {"why": why.rstrip(".")})
