"""A label is what Word would print once every pending suggestion is accepted."""

import pytest

from chambers_docedit import Document
from tests.support import libreoffice
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.editing import Editor, delete
from tests.support.printed_labels import printed_labels
from tests.support.word_files import docx, run
from tests.support.word_markup import LIST, NUMBERED, control, p, revision, row, table, tag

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
    editor = Editor(docx(body, numbering=LIST))
    assert editor.labels == labels
    shown = list(filter(None, labels))
    editor.accept()
    assert list(filter(None, editor.labels)) == shown


def test_deleting_the_last_clause_leaves_the_label_on_the_one_before_after_a_save():
    editor = Editor(docx(clause("A") + clause("B"), numbering=LIST))
    editor.send_one(delete(block_id=1))
    assert Editor(editor.export()).labels == editor.labels == ["1.", ""]


def labels_of(document):
    return [block.label for block in document.blocks() if block.part == "body" and block.label]


@needs_corpus
@libreoffice.needs_libreoffice
def test_libreoffice_prints_the_same_labels_for_every_real_file(tmp_path):
    ours, accepted = {}, {}
    for path in corpus_paths():
        file = Document(path.read_bytes())
        ours[path.stem] = labels_of(file)
        file.accept()
        accepted[path.stem] = file.save()
    assert sum(map(len, ours.values())) > 500

    differences = {}
    for name, printed in printed_labels(accepted, tmp_path).items():
        theirs = filter(None, printed)
        if unequal := {pair for pair in zip(ours[name], theirs, strict=True) if pair[0] != pair[1]}:
            differences[name] = unequal
    # Word's hollow bullet is the letter o in Courier New. LibreOffice's text export puts a circle for it.
    assert differences == {"RP023-NumberingChange-Rejected": {("o", "◦")}}


@pytest.mark.parametrize(
    "numbering",
    [
        LIST.replace('w:start w:val="1"', 'w:start w:val="5"'),
        LIST.replace("</w:num>", tag("lvlOverride", tag("startOverride", val=5), ilvl=0) + "</w:num>"),
    ],
    ids=["start", "override"],
)
def test_a_list_that_starts_at_five_is_labelled_five(numbering):
    assert Editor(docx(p("A", style=NUMBERED) * 2, numbering=numbering)).labels == ["5.", "6."]
