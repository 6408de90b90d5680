"""Tools that any agent may list in its `tools`."""

from chambers_runtime.shared.tools.forms import fill_form
from chambers_runtime.shared.tools.search import legal_search

__all__ = ["fill_form", "legal_search"]
