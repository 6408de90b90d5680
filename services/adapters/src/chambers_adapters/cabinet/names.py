"""A name that a body gives a file. It becomes the name of a download, so it can hold no folder."""

from typing import Annotated

from pydantic import AfterValidator

from chambers_adapters.records.values import Line, complaint
from chambers_core.errors import Invalid
from chambers_vfs.paths import check_segment


def _checked(name: str) -> str:
    try:
        check_segment(name)
    except Invalid as error:
        raise complaint(error.message) from None
    return name


FileName = Annotated[Line, AfterValidator(_checked)]
