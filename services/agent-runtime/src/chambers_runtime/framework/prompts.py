"""An agent's system prompt: plain text, or managed in Langfuse with a fallback file in its folder."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Protocol, cast, runtime_checkable

from chambers_core.errors import Invalid
from chambers_runtime.framework.context import RunContext

_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_LABEL = re.compile(r"[a-z0-9_.-]{1,36}")


@dataclass(frozen=True)
class PromptText:
    """A prompt as the model gets it. A thread keeps the one that it began with."""

    text: str
    name: str = ""
    version: int | None = None
    """`name` and `version` identify a managed prompt. None for plain text and files."""

    async def resolve(self, run: RunContext) -> "PromptText":
        return self

    def template(self, slug: str, resources: Mapping[type, object]) -> "PromptText":
        return self


@runtime_checkable
class Prompt(Protocol):
    async def resolve(self, run: RunContext) -> PromptText:
        """Called when a thread begins. A `ChambersError` stops the run from starting."""

    def template(self, slug: str, resources: Mapping[type, object]) -> PromptText:
        """Returns the agent's current prompt, with its variables not yet filled in."""


class PromptCache(dict[str, PromptText]):
    """Each agent's current prompt, by slug. Runs read only this, so they never wait for Langfuse."""


@dataclass(frozen=True, eq=False)
class LangfusePrompt:
    name: str
    label: str
    file: str
    variables: Mapping[str, object]

    def read_fallback(self, folder: Path | None) -> PromptText:
        try:
            text = ((folder or Path()) / self.file).read_text(encoding="utf-8-sig")
        except (OSError, UnicodeError):
            text = ""
        if not text.strip():
            raise Invalid(f"The prompt {self.name!r} has no fallback; write it in {self.file}, in {folder}.")
        return PromptText(text)

    def template(self, slug: str, resources: Mapping[type, object]) -> PromptText:
        return cast(PromptCache, resources[PromptCache])[slug]

    async def resolve(self, run: RunContext) -> PromptText:
        template = self.template(run.agent, run.resources)
        values = {**(run.params.model_dump(mode="json") if run.params else {}), **self.variables}
        if missing := sorted(set(_VARIABLE.findall(template.text)) - values.keys()):
            where = f"version {template.version} in Langfuse" if template.version else self.file
            raise Invalid(
                f"The prompt {self.name!r} ({where}) uses {', '.join(missing)}, for which the agent has no "
                "value; add each to its params or variables, or take it out of the prompt."
            )
        texts = {name: "" if value is None else str(value) for name, value in values.items()}
        # In one pass, so that a value that looks like a variable stays text.
        return replace(template, text=_VARIABLE.sub(lambda found: texts[found[1]], template.text))


def langfuse_prompt(
    name: str,
    *,
    label: str = "production",
    file: str = "prompt.md",
    variables: Mapping[str, object] | None = None,
) -> LangfusePrompt:
    """A text prompt in Langfuse.

    Args:
        name: Its name there, such as `matter-intake/system`.
        label: Which version to use.
        file: The fallback in the agent's folder. It is used until the prompt has been fetched.
        variables: The value of each `{{variable}}`. The fields of the agent's params are variables too.
    """
    if not name.strip() or not _LABEL.fullmatch(label):
        raise Invalid("A Langfuse prompt needs a name, and a label in lower case such as `production`.")
    return LangfusePrompt(name, label, file, dict(variables or {}))
