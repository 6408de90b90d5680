"""Real Word files come back as they went in, and their revisions are decided as expected."""

import pytest

from chambers_docedit import Document
from tests.support import libreoffice
from tests.support.corpus import CORPUS, corpus_files, corpus_paths, needs_corpus
from tests.support.editing import Editor
from tests.support.word_checks import (
    edited_parts,
    new_audit_errors,
    outline,
    outline_as_expected,
    paragraph_texts,
    revision_authors,
    unused_content,
)
from tests.support.word_rewriting import rewrite_every_block

EXPECTED = corpus_files("revisions", "*-Accepted") + corpus_files("revisions", "*-Rejected")
MOVE = "RP015-MoveFrom-MoveTo"
UNCHANGED = "RP029-Table-Row-Props-Change"
"""Each of its revisions records old properties that equal the new ones."""


@pytest.mark.parametrize("path", corpus_files())
def test_a_file_with_no_edits_comes_back_byte_for_byte(path):
    editor = Editor(before := path.read_bytes())
    assert editor.export(with_internal=True) == before
    sent = editor.export()
    assert (sent == before) == (not unused_content(before))
    assert (unused_content(sent), edited_parts(before, sent)) == (set(), set())


@pytest.mark.parametrize("path", corpus_files())
@pytest.mark.sampled(3)
def test_rewriting_every_block_keeps_its_meaning_and_adds_no_error(path):
    before = path.read_bytes()
    after = rewrite_every_block(before)
    assert outline(after) == outline(before)
    assert new_audit_errors(before, after) == []


def expected_outline(path):
    """The program that made the expected files left an empty paragraph where one had moved from, or to.

    In a contract that would be a numbered clause with no text. The mark lies within the range of the move,
    so it moves too, as the test against LibreOffice below confirms.
    """
    found = outline_as_expected(path.read_bytes())
    if path.stem.startswith(MOVE):
        lines = found["word/document.xml"]
        [empty] = [at for at in range(1, len(lines)) if lines[at] == lines[at - 1]]
        del lines[empty]
    return found


@pytest.mark.parametrize("expected", EXPECTED)
def test_deciding_all_gives_the_expected_file(expected):
    source, _, outcome = expected.stem.rpartition("-")
    editor = Editor(expected.with_stem(source).read_bytes())
    assert bool(editor.cards) == (source != UNCHANGED)
    assert all(card.author for card in editor.cards)
    (editor.accept if outcome == "Accepted" else editor.reject)()
    saved = editor.export()
    assert outline_as_expected(saved) == expected_outline(expected)
    assert Editor(saved).cards == []


@pytest.mark.parametrize("expected", EXPECTED)
def test_deciding_one_at_a_time_and_saving_between_comes_to_the_same(expected):
    source, _, outcome = expected.stem.rpartition("-")
    file = Document(expected.with_stem(source).read_bytes())
    for _ in range(len(file.suggestions())):
        if pending := sorted(card.id for card in file.suggestions()):
            (file.accept if outcome == "Accepted" else file.reject)([pending[-1]])
            file = Document(file.save())
    if source == UNCHANGED:
        file.accept()
    assert outline_as_expected(file.save()) == expected_outline(expected)


@needs_corpus
def test_the_corpus_has_all_its_expected_files():
    assert len(corpus_paths("revisions", "*-Accepted") + corpus_paths("revisions", "*-Rejected")) == 50


@needs_corpus
@libreoffice.needs_libreoffice
def test_libreoffice_too_leaves_no_empty_paragraph_after_a_move(tmp_path):
    path = CORPUS / "revisions" / f"{MOVE}.docx"
    [theirs] = libreoffice.decide_all([path], "accept", tmp_path)
    ours = Document(path.read_bytes())
    ours.accept()
    assert paragraph_texts(ours.save()) == paragraph_texts(theirs.read_bytes())
    assert revision_authors(ours.save()) == set()
