"""The `precedents` namespace."""

from typing import Any, ClassVar

from lxml import etree

from chambers_adapters.files.adapter import WORD_GUIDANCE, FileAdapter
from chambers_adapters.files.templates import TemplateAdapter, TemplateRow
from chambers_adapters.records.field_types import Text
from chambers_core.errors import Invalid
from chambers_readers.extraction import Extraction
from chambers_readers.formats import WORD
from chambers_readers.pages import printable
from chambers_vfs.ops import Op, Scope
from chambers_word.markup.wml import XML_SPACE, W
from chambers_word.opc.builder import blank_file
from chambers_word.opc.package import Package


class PrecedentRow(TemplateRow):
    SUFFIX = ".docx"

    text: Text = ""
    """A standard clause or letter that needs no styles of its own."""

    def build_file(self) -> bytes | None:
        if not self.text:
            return None
        package = Package.open(blank_file())
        root = package.xml(package.main)
        empty = next(root.iter(W + "p"))
        for line in printable(self.text).split("\n"):
            empty.addprevious(paragraph := root.makeelement(W + "p"))
            etree.SubElement(
                etree.SubElement(paragraph, W + "r"), W + "t", {XML_SPACE: "preserve"}
            ).text = line
        root[0].remove(empty)
        draft = package.draft()
        draft.write(package.main, draft.serialize(root))
        return draft.save()


class Precedents(TemplateAdapter, FileAdapter):
    name = "precedents"
    scope = Scope.FIRM
    owner = "knowledge"
    description = "The firm's own templates, as Word files: letterheads, standard letters and agreements."
    row = PrecedentRow
    guidance: ClassVar = {
        Op.READ: "Gives the template's text, with placeholders such as {client} or [Date]. To draft from it, "
        f"create a document with this path as `from_path`, rather than typing it out. {WORD_GUIDANCE}",
        Op.LIST: "List precedents://<firm>. A query searches titles, descriptions and text.",
    }
    examples: ClassVar = {
        Op.LOAD: {"id": "closing-<unique>", "title": "Closing letter", "text": "Dear {client},\nWe are done."}
    }

    async def _check_file(self, extraction: Extraction) -> dict[str, Any]:
        # A letterhead that is only a picture has no text, but is a valid precedent.
        if extraction.media_type != WORD or not extraction.complete:
            raise Invalid(f"A precedent must be a Word file (.docx) that opens. {extraction.notice}".strip())
        return {}
