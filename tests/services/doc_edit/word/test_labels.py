"""A label is what Word would print once every pending suggestion is accepted."""

import re

import pytest
from lxml import etree

from chambers_docedit.offline import OfflineDocument
from chambers_docedit.review.choice import Many
from chambers_word.files.package import Package
from chambers_word.markup.names import W
from chambers_word.tree import BODY
from tests.support import libreoffice
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.editing import Desk, delete
from tests.support.word_files import docx, run, unzipped, zipped
from tests.support.word_markup import LIST, NUMBERED, control, p, revision, row, table

DELETED = revision("del")


def clause(*content, mark=""):
    return p(*content, style=NUMBERED, mark=mark)


@pytest.mark.parametrize(
    ("body", "labels"),
    [
        (clause(revision("del", run("A")), mark=DELETED) + clause("B"), ["", "1."]),
        (clause("A", mark=DELETED) + clause("B") + clause("C"), ["1.", "", "2."]),
        (clause("A", mark=DELETED) + p("B") + clause("C"), ["", "", "1."]),
        (clause("A", mark=DELETED) + control(clause("B")), ["1.", ""]),
        (clause("A", mark=DELETED) + p(revision("del", run("B"))) + clause("C"), ["1.", "", "2."]),
        (clause("A", mark=DELETED) + table(row("B")) + clause("C", mark=DELETED), ["1.", "", "2."]),
    ],
    ids=["deleted", "joined", "joined to plain text", "joined into a control", "deleted through", "no next"],
)
def test_a_deleted_mark_is_counted_as_accepting_it_turns_out(body, labels):
    desk = Desk(docx(body, numbering=LIST))
    assert desk.labels == labels
    shown = list(filter(None, labels))
    desk.accept()
    assert list(filter(None, desk.labels)) == shown


def test_deleting_the_last_clause_leaves_the_label_on_the_one_before_after_a_save():
    desk = Desk(docx(clause("A") + clause("B"), numbering=LIST))
    desk.one(delete(block_id=1))
    assert Desk(desk.export()).labels == desk.labels == ["1.", ""]


def with_markers(data):
    """A mark starts each paragraph of the body, so that what precedes it in print is its label."""
    package = Package.open(data)
    root = package.xml(package.main)
    for element in root.iter(W + "p"):
        if next(element.iterancestors(W + "txbxContent"), None) is None:
            marker = etree.Element(W + "r")
            is_break = (
                element.find(f"{W}pPr/{W}sectPr") is not None and not "".join(element.itertext()).strip()
            )
            if not is_break:
                etree.SubElement(marker, W + "t").text = "⟦"
                element.insert(len(element.findall(W + "pPr")), marker)
    return zipped(unzipped(data) | {package.main: package.serialise(root)})


def labels_of(document):
    blocks = document.stories[BODY].blocks()
    return [label.text for block in blocks if (label := document.labels.get(block)) and label.text]


@needs_corpus
@libreoffice.needs_libreoffice
def test_libreoffice_prints_the_same_labels_for_every_real_file(tmp_path):
    ours = {}
    for path in corpus_paths():
        file = OfflineDocument(path.read_bytes())
        ours[path.stem] = labels_of(file.document)
        file.decide(Many(), accept=True)
        (tmp_path / path.name).write_bytes(with_markers(file.save()))
    assert sum(map(len, ours.values())) > 500

    differences = {}
    for output in libreoffice.convert(sorted(tmp_path.glob("*.docx")), "txt", tmp_path):
        theirs = filter(None, map(str.strip, re.findall(r"([^\n\t⟦]*)⟦", output.read_text("utf-8-sig"))))
        if unequal := {pair for pair in zip(ours[output.stem], theirs, strict=True) if pair[0] != pair[1]}:
            differences[output.stem] = unequal
    # Word's hollow bullet is the letter o in Courier New. LibreOffice's text export puts a circle for it.
    assert differences == {"RP023-NumberingChange-Rejected": {("o", "◦")}}
