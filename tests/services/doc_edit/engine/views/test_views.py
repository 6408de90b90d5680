import re

import pytest

from chambers_core.errors import Invalid, NotFound
from chambers_core.passages import rendered
from chambers_docedit.engine.views.pages import PAGE_TOKENS, parse_options, render_page
from chambers_word.document.text import text_hash
from tests.support.corpus import CORPUS, needs_corpus
from tests.support.editing import Editor, edit
from tests.support.word_files import docx, paragraph, run
from tests.support.word_markup import p

CELLS = "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>"


def view(editor: Editor, **options) -> str:
    return editor.document.read(**options)


def pages(editor: Editor, **options) -> list[str]:
    found, token = [], ""
    while not found or token:
        passages, token = render_page(
            editor.mirror.document, parse_options(options), editor.document.version, token
        )
        text = rendered(passages)
        assert not token or token in text.splitlines()[-1]
        found.append(text)
    return found


@pytest.fixture
def editor() -> Editor:
    editor = Editor.of(
        paragraph("Fees", '<w:outlineLvl w:val="0"/>'),
        f"<w:p>{run('Pay ')}{run('promptly', '<w:b/>')}{run(' in 14 days.')}</w:p>",
        CELLS.format(paragraph("Item"), paragraph("a | b")),
        "",
        header=paragraph("Draft"),
    )
    editor.send_one(edit("14", "30"))
    return editor


def test_markdown_shows_structure_formatting_and_pending_changes(editor):
    assert view(editor).split("\n") == [
        f"content_version_id: {editor.document.version}",
        "[Suggested on 2027-01-04: s1]",
        "",
        "# Fees",
        "",
        "Pay **promptly** in {--14--}{++30++}{>>s1 by Lawrence<<} days.",
        "",
        "| Item | a \\| b |",
        "| --- | --- |",
        "",
        "[header1]",
        "",
        "Draft",
        "",
        "",
    ]


def test_the_map_gives_what_an_edit_needs(editor):
    lines = view(editor, view="map").splitlines()
    text = "Pay promptly in 30 days."
    assert lines[4:6] == [
        f"{editor.ids[1]} | paragraph |  | {text_hash(text)[:8]} | {text}",
        '  suggestion s1 by Lawrence: replaces "14" with "30" (Because.)',
    ]
    assert lines[8].startswith(f"{editor.ids[3]} | paragraph r1c2 |")


def test_a_documents_own_text_cannot_pass_for_a_suggestion():
    assert "{++" not in view(Editor.of("{++agreed++}{>>s1 by Lawrence<<}")).replace("\\{", "")


def test_the_outline_has_headings_cut_at_eighty_characters():
    editor = Editor.of(paragraph("Long " * 40, '<w:outlineLvl w:val="0"/>'), "Body.")
    [line] = view(editor, view="outline").splitlines()[2:]
    assert len(line.split(" | ")[-1]) == 80


def test_a_read_narrows_to_the_blocks_that_contain_some_text(editor):
    assert [line[:6] for line in view(editor, view="map", contains="PROMPTLY").splitlines()[3::2]] == [
        editor.ids[1]
    ]
    assert "No block fits" in pages(editor, contains="absent")[0]


@needs_corpus
def test_a_read_narrows_to_a_clause_as_a_lawyer_cites_it():
    editor = Editor((CORPUS / "contracts/common-paper-cloud-service-agreement.docx").read_bytes())
    assert "Liability Caps" in view(editor, label="8.1")
    assert view(editor, label="Section 8.1(a)") == view(editor, label="8.1(a)")
    assert len(view(editor, label="8.1(a)")) < len(view(editor, label="8.1")) < len(view(editor, label="8"))
    with pytest.raises(NotFound):
        view(editor, label="88.1")


@pytest.mark.parametrize("kind", ["markdown", "map"])
def test_pages_are_bounded_and_miss_nothing(kind):
    editor = Editor.of(
        *(f"Clause n{number}n " + "契約 words " * 20 for number in range(600)), "x " * 40_000 + "n600n"
    )
    found = pages(editor, view=kind)
    assert max(len(page.encode()) for page in found) < 3.1 * PAGE_TOKENS
    assert re.findall(r"\bn(\d+)n\b", "".join(found)) == [str(number) for number in range(601)]
    assert "".join(found).count("x ") >= 39_998


def test_bad_options_and_tokens_are_refused(editor):
    with pytest.raises(Invalid, match="view"):
        editor.document.read("html")
    with pytest.raises(Invalid, match="page_token"):
        render_page(editor.mirror.document, parse_options({}), "v1", "nonsense")


def test_the_map_marks_a_block_until_its_highlight_is_gone():
    yellow = '<w:highlight w:val="yellow"/>'
    editor = Editor(docx(p("Pay ", run("promptly", yellow)) + p("Sign", run(" ", yellow))))
    assert ["(has highlight)" in line for line in view(editor, view="map").splitlines()[2:]] == [True, False]
    editor.send_one({"type": "delete", "find": "promptly"})
    assert "(has highlight)" not in view(editor, view="map")
