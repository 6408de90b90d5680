import re

import pytest

from chambers_core.errors import Invalid, NotFound
from chambers_core.passages import rendered
from chambers_docedit.engine.views.options import parse_options
from chambers_docedit.engine.views.pages import PAGE_TOKENS, render_page, render_view
from chambers_word.document.text import text_hash
from tests.support.corpus import CORPUS, needs_corpus
from tests.support.editing import ReplicaEditor, edit
from tests.support.word_files import paragraph, run

CELLS = "<w:tbl><w:tr><w:tc>{}</w:tc><w:tc>{}</w:tc></w:tr></w:tbl>"


def view(desk: ReplicaEditor, **options) -> str:
    return render_view(desk.document, parse_options(options), desk.version)


def pages(desk: ReplicaEditor, **options) -> list[str]:
    found, token = [], ""
    while not found or token:
        passages, token = render_page(desk.document, parse_options(options), desk.version, token)
        text = rendered(passages)
        assert not token or token in text.splitlines()[-1]
        found.append(text)
    return found


@pytest.fixture
def desk() -> ReplicaEditor:
    desk = ReplicaEditor.of(
        paragraph("Fees", '<w:outlineLvl w:val="0"/>'),
        f"<w:p>{run('Pay ')}{run('promptly', '<w:b/>')}{run(' in 14 days.')}</w:p>",
        CELLS.format(paragraph("Item"), paragraph("a | b")),
        "",
        header=paragraph("Draft"),
    )
    desk.send_one(edit("14", "30"))
    return desk


def test_markdown_shows_structure_looks_and_pending_changes(desk):
    assert view(desk).split("\n") == [
        "content_version_id: v1",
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


def test_the_map_gives_what_an_edit_needs(desk):
    lines = view(desk, view="map").splitlines()
    text = "Pay promptly in 30 days."
    assert lines[3:5] == [
        f"{desk.ids[1]} | paragraph |  | {text_hash(text)[:8]} | {text}",
        '  suggestion s1 by Lawrence: replaces "14" with "30" (Because.)',
    ]
    assert lines[7].startswith(f"{desk.ids[3]} | paragraph r1c2 |")


def test_a_documents_own_text_cannot_pass_for_a_suggestion():
    assert "{++" not in view(ReplicaEditor.of("{++agreed++}{>>s1 by Lawrence<<}")).replace("\\{", "")


def test_the_outline_has_headings_cut_at_eighty_characters():
    desk = ReplicaEditor.of(paragraph("Long " * 40, '<w:outlineLvl w:val="0"/>'), "Body.")
    [line] = view(desk, view="outline").splitlines()[2:]
    assert len(line.split(" | ")[-1]) == 80


def test_a_read_narrows_to_the_blocks_that_contain_some_text(desk):
    assert [line[:6] for line in view(desk, view="map", contains="PROMPTLY").splitlines()[2::2]] == [
        desk.ids[1]
    ]
    assert "No block fits" in pages(desk, contains="absent")[0]


@needs_corpus
def test_a_read_narrows_to_a_clause_as_a_lawyer_cites_it():
    desk = ReplicaEditor((CORPUS / "contracts/common-paper-cloud-service-agreement.docx").read_bytes())
    assert "Liability Caps" in view(desk, label="8.1")
    assert view(desk, label="Section 8.1(a)") == view(desk, label="8.1(a)")
    assert len(view(desk, label="8.1(a)")) < len(view(desk, label="8.1")) < len(view(desk, label="8"))
    with pytest.raises(NotFound):
        view(desk, label="88.1")


@pytest.mark.parametrize("kind", ["markdown", "map"])
def test_pages_are_bounded_and_miss_nothing(kind):
    desk = ReplicaEditor.of(
        *(f"Clause n{number}n " + "契約 words " * 20 for number in range(600)), "x " * 40_000 + "n600n"
    )
    found = pages(desk, view=kind)
    assert max(len(page.encode()) for page in found) < 3.1 * PAGE_TOKENS
    assert re.findall(r"\bn(\d+)n\b", "".join(found)) == [str(number) for number in range(601)]
    assert "".join(found).count("x ") >= 39_998


def test_bad_options_and_tokens_are_refused(desk):
    with pytest.raises(Invalid, match="view"):
        parse_options({"view": "html"})
    with pytest.raises(Invalid, match="page_token"):
        render_page(desk.document, parse_options({}), "v1", "nonsense")
