"""doc-edit's settings."""

from pydantic import PositiveInt

from chambers_vfs.kit import AdapterSettings


class DocEditSettings(AdapterSettings):
    document_cache_bytes: int = 2**30
    """Roughly how much memory open documents may take."""
    document_growth_bytes: PositiveInt = 64 * 2**20
    """How much typing and edits may add to a document's log. Review and export still work above it."""
    conversion_processes: PositiveInt = 2
    """How many large Word files are converted at once."""
    exports_per_person: PositiveInt = 16
    """How many exports and comparisons one person may have in progress at one replica."""
    exports_per_firm: PositiveInt = 64
