"""A prompt that is managed in Langfuse, with a fallback file in the agent's folder."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast

from chambers_core.errors import Invalid
from chambers_runtime.framework.context import RunContext
from chambers_runtime.framework.prompts import PromptText

_VARIABLE = re.compile(r"\{\{\s*([^\W\d]\w*)\s*\}\}")
_LABEL = re.compile(r"[a-z0-9_.-]{1,36}")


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
        # In one pass, so that a value that looks like a variable stays text.
        text = _VARIABLE.sub(lambda found: _to_text(values[found[1]]), template.text)
        return replace(template, text=text)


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


def _to_text(value: object) -> str:
    return "" if value is None else str(value)
