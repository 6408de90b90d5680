"""Contracts of any length, made by repeating the clauses and tables of a real one."""

import io
import zipfile
from copy import deepcopy
from itertools import cycle
from pathlib import Path

from lxml import etree

CORPUS = Path(__file__).resolve().parents[3] / "shared" / "corpus" / "contracts"
SIZES = (200, 2_000, 20_000)
EDITS = 50

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MAIN = "word/document.xml"


def old_words(number: int) -> str:
    """Returns text that appears once in the contract, so that a peer with no block ids can find it."""
    return f"Invoice {number + 100} is due within 14 days"


def new_words(number: int) -> str:
    return f"Invoice {number + 100} is due within 30 days"


def contract(paragraphs: int, source: str = "common-paper-cloud-service-agreement") -> bytes:
    """Builds a contract, with `old_words` at the end of `EDITS` evenly spaced paragraphs."""
    output = io.BytesIO()
    with zipfile.ZipFile(CORPUS / f"{source}.docx") as old, zipfile.ZipFile(output, "w") as new:
        for name in old.namelist():
            data = _lengthen(old.read(name), paragraphs) if name == _MAIN else old.read(name)
            new.writestr(name, data, zipfile.ZIP_DEFLATED)
    return output.getvalue()


def _lengthen(xml: bytes, paragraphs: int) -> bytes:
    root = etree.fromstring(xml)
    # Repeating these would repeat ids that must be unique.
    etree.strip_elements(root, f"{_W}bookmarkStart", f"{_W}bookmarkEnd", with_tail=False)
    etree.strip_attributes(root, "{*}paraId", "{*}textId")
    body = root[-1]
    *elements, section = body
    body.clear()
    count = 0
    for element in cycle(elements):
        if count >= paragraphs:
            break
        body.append(deepcopy(element))
        count += len(list(element.iter(f"{_W}p")))
    body.append(section)
    with_text = [each for each in body.iter(f"{_W}p") if each.find(f"{_W}r/{_W}t") is not None]
    for number in range(EDITS):
        text = with_text[number * len(with_text) // EDITS].findall(f"{_W}r/{_W}t")[-1]
        text.text = f"{text.text} {old_words(number)}."
    return etree.tostring(root, xml_declaration=True, encoding="UTF-8", standalone=True)
