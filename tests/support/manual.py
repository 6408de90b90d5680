"""Finds the manual's pages, and extracts their code examples."""

import re
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"


def read_page(name: str) -> str:
    """No two pages have the same file name, so `name` needs no folder."""
    [page] = DOCS.rglob(name)
    return page.read_text()


def examples(page: str, language: str) -> list[str]:
    return re.findall(rf"^```{language}\n(.*?)^```", read_page(page), re.MULTILINE | re.DOTALL)


def script(page: str) -> str:
    """The page's shell examples, after the quick start's, which opens the matter that they use."""
    return "".join(["set -e\n", *examples("quickstart.md", "sh"), *examples(page, "sh")])
