"""What a search gives."""

from pydantic import BaseModel


class Source(BaseModel):
    """A passage of an authority."""

    path: str
    """What to cite. The five verbs cannot read it."""
    anchor: str = ""
    title: str
    text: str
    url: str = ""


class Sources(BaseModel):
    sources: list[Source] = []
    notices: list[str] = []
    """What the person should know of the search itself, such as that a source was down."""


NONE_LOADED = Sources(notices=["The firm has loaded no authorities of its own."])
