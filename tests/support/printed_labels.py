"""The labels that LibreOffice prints, to compare ours with."""

import re
from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from chambers_word.markup.wml import W, find_child
from chambers_word.opc.package import Package
from tests.support import libreoffice
from tests.support.word_files import unzip_parts, zip_parts


def printed_labels(files: dict[str, bytes], folder: Path) -> dict[str, list[str]]:
    """For each file, what precedes each of its `paragraphs` in print."""
    for name, data in files.items():
        (folder / f"{name}.docx").write_bytes(_with_markers(data))
    outputs = libreoffice.convert([folder / f"{name}.docx" for name in files], "txt", folder)
    return {
        name: [label.strip() for label in re.findall(r"([^\n\t⟦]*)⟦", output.read_text("utf-8-sig"))]
        for name, output in zip(files, outputs, strict=True)
    }


def paragraphs(root: etree._Element) -> Iterator[etree._Element]:
    """Text boxes are counted apart, and an empty paragraph that holds a section break is not counted."""
    for element in root.iter(W + "p"):
        only_a_break = find_child(element, "pPr/sectPr") is not None and element.find(f".//{W}t") is None
        if not only_a_break and next(element.iterancestors(W + "txbxContent"), None) is None:
            yield element


def _with_markers(data: bytes) -> bytes:
    """The file with a mark at the start of each paragraph, so that what precedes it in print is its label."""
    package = Package.open(data)
    root = package.xml(package.main)
    for element in list(paragraphs(root)):
        marker = etree.Element(W + "r")
        etree.SubElement(marker, W + "t").text = "⟦"
        element.insert(len(element.findall(W + "pPr")), marker)
    return zip_parts(unzip_parts(data) | {package.main: package.serialize(root)})
