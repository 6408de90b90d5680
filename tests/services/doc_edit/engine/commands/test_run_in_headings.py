"""New clauses beside clauses whose heading is on the same line as their text."""

import pytest

from tests.services.doc_edit.engine.checks import check_and_accept, send_all
from tests.support.editing import Editor, insert
from tests.support.word_checks import outline
from tests.support.word_files import docx, run
from tests.support.word_markup import LIST, NUMBERED

STYLES = (
    '<w:style w:type="paragraph" w:styleId="Heading2"><w:name w:val="heading 2"/>'
    f'<w:pPr>{NUMBERED}<w:outlineLvl w:val="1"/></w:pPr><w:rPr><w:b/></w:rPr></w:style>'
    '<w:style w:type="character" w:styleId="Caption2"><w:name w:val="Caption 2"/>'
    "<w:rPr><w:b/></w:rPr></w:style>"
)
HEADING = '<w:pStyle w:val="Heading2"/>'


def separated(mark: str, end: str, start: str, after: str = ""):
    return lambda heading, text: (
        f"<w:p><w:pPr>{HEADING}<w:rPr>{mark}</w:rPr></w:pPr>{run(heading + end)}</w:p>"
        f"<w:p>{run(start + text)}</w:p>{after}"
    )


def inline(properties: str, end: str, heading_format: str, start: str, text_format: str = ""):
    return lambda heading, text: (
        f"<w:p><w:pPr>{properties}</w:pPr>{run(heading + end, heading_format)}"
        f"{run(start + text, text_format)}</w:p>"
    )


KINDS = {
    "style separator": separated("<w:vanish/><w:specVanish/>", "", ". "),
    "stop in the heading": separated("<w:vanish/><w:specVanish/>", ".", " "),
    "hidden mark": separated("<w:vanish/>", "", ". "),
    "character style": inline(NUMBERED, ".", '<w:rStyle w:val="Caption2"/>', " "),
    "direct bold": inline(NUMBERED, ". ", "<w:b/>", ""),
    "underline, unnumbered": inline("", "", '<w:u w:val="single"/>', ". "),
    "heading style, text not bold": inline(HEADING, ".", "", " ", '<w:b w:val="0"/>'),
}
FIRST, LAST = ("Payment and set-off rights", "None apply."), ("Notices", "They are in writing.")


def contract(clause, *clauses) -> bytes:
    return docx("".join(clause(*each) for each in clauses), styles=STYLES, numbering=LIST)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("find", "position", "at", "markdown"),
    [
        ("Payment", "after", 1, "{}. {}"),
        ("None apply", "after", 1, "**{}.** {}"),
        ("in writing", "before", 1, "**{}**. {}"),
        ("Notices", "after", 2, "{}. {}"),
        ("Payment", "before", 0, "{}. {}"),
    ],
)
def test_a_new_clause_is_built_like_its_neighbours(kind, find, position, at, markdown):
    new, editor = ("Late payment", "Late sums bear interest."), Editor(contract(KINDS[kind], FIRST, LAST))
    send_all(editor, insert(position, find=find, markdown=markdown.format(*new)))
    wanted = [FIRST, LAST]
    wanted.insert(at, new)
    accepted = check_and_accept(editor, audit=False)
    assert outline(accepted.export()) == outline(contract(KINDS[kind], *wanted))


@pytest.mark.parametrize("kind", ["style separator", "heading style, text not bold"])
def test_a_markdown_heading_and_its_text_become_one_clause(kind):
    editor = Editor(contract(KINDS[kind], FIRST, LAST))
    send_all(
        editor, insert("after", find="Payment", markdown="## Tax\n\nIt is extra.\n\n## Costs\n\nEach pays.")
    )
    wanted = contract(KINDS[kind], FIRST, ("Tax", "It is extra."), ("Costs", "Each pays."), LAST)
    assert outline(check_and_accept(editor, audit=False).export()) == outline(wanted)


@pytest.mark.parametrize("label", ["Section 2.1 ", "[    ] "])
def test_a_typed_label_before_the_heading_keeps_its_own_format(label):
    def clause(label, heading, text):
        return f"<w:p>{run(label, '<w:i/>')}{run(heading, '<w:b/>')}{run(text)}</w:p>"

    old, new = (label, "Payment Terms.", " None."), (label, "Interest.", " It is 4%.")
    editor = Editor(contract(clause, old))
    send_all(editor, insert("after", find="Payment", markdown="".join(new)))
    assert outline(check_and_accept(editor, audit=False).export()) == outline(contract(clause, old, new))


def test_a_clause_with_no_heading_is_numbered_body_text():
    editor = Editor(contract(KINDS["style separator"], FIRST, LAST))
    send_all(editor, insert("after", find="Payment", markdown="Late sums shall bear interest. It is 4%."))
    new = editor.blocks[2]
    assert (new.label, new.format.get("styleId"), [each.marks for each in new.runs]) == ("2", None, [{}])


def test_empty_paragraphs_between_clauses_do_not_part_a_heading_from_its_text():
    clause = separated("<w:vanish/><w:specVanish/>", "", ". ", after="<w:p/>")
    editor = Editor(contract(clause, FIRST, LAST, LAST))
    send_all(editor, insert("after", find="Payment", markdown="Tax. It is extra."))
    assert editor.texts[2:7] == ["", "Tax", ". It is extra.", "", "Notices"]
