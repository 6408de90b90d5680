"""Whatever Word displays is in a read, or a marker stands for it, and no edit loses it."""

import re
from random import Random

import pytest
from lxml import etree

from chambers_core.passages import SpanState, rendered
from chambers_docedit import Document
from chambers_docedit.engine.planner.results import Status
from chambers_readers.word import read_word
from chambers_word.rendering.blocks import markdown_passages
from chambers_word.word_file import WordFile
from tests.support.editing import Editor, delete, edit
from tests.support.laws import send_and_check_laws
from tests.support.word_displays import (
    CHUNK,
    INLINE,
    INVENTED_BLOCK,
    A,
    bare_field,
    drawing,
    with_chunk,
    with_part,
)
from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import (
    LIST,
    LOCATIONS,
    NUMBERED,
    cell,
    comment,
    comment_range,
    control,
    decimal_list,
    list_property,
    list_using,
    note_reference,
    p,
    revision,
    row,
    table,
    tag,
)

every_inline = pytest.mark.parametrize(("xml", "shown"), INLINE.values(), ids=INLINE)
WORD = "application/vnd.openxmlformats-officedocument.wordprocessingml.document.main+xml"


def markdown(data):
    return Document(data).read().split("\n", 2)[2].strip()


def texts_in(state, data):
    spans = (span for each in markdown_passages(WordFile(data)) for span in each.spans)
    return "".join(span.text for span in spans if span.state is state).strip()


@every_inline
def test_it_is_in_both_views_and_not_in_the_text(xml, shown):
    document = Document(data := docx(p("Before ", xml, " after")))
    assert " ".join(markdown(data).split()) == f"Before {shown} after"
    assert f'\n  not in the text, after "Before": {shown}\n' in document.read("map")
    assert [block.text for block in document.blocks()] == ["Before after"]


@every_inline
def test_an_edit_keeps_it_and_a_deletion_shows_it(xml, shown):
    editor = Editor.of(p("Before ", xml, " after all"))
    send_and_check_laws(editor, [edit("all", "that")])
    assert shown in markdown(editor.export())
    editor.accept()
    assert editor.send_one(delete("Before after")).status == Status.APPLIED
    assert shown in re.findall("{--(.*)--}", editor.document.read())[0]
    editor.reject()
    assert " ".join(markdown(editor.export()).split()) == f"Before {shown} after that"


@pytest.mark.parametrize("name", ["ticked box", "drop-down", "ruby", "equation a^2"])
def test_the_words_around_it_are_not_replaced_as_if_it_were_absent(name):
    xml, shown = INLINE[name]
    result = Editor.of(p("Before ", xml, " after")).send_one(edit("Before after", "Something else"))
    assert (result.status, shown in result.message) == (Status.UNSUPPORTED, True)


@pytest.mark.parametrize("build", LOCATIONS.values(), ids=LOCATIONS)
def test_an_invented_block_gives_a_marker_anywhere(build):
    document = Document(build(INVENTED_BLOCK + p("Last"), p("Other")))
    for view in ("markdown", "map"):
        assert "[unread hologram: Pay]" in document.read(view)


def test_an_invented_element_gives_a_marker_among_rows_and_cells():
    data = docx(table(INVENTED_BLOCK, row("A", INVENTED_BLOCK)))
    assert markdown(data).count("[unread hologram: Pay]") == 2


def test_what_shows_nothing_gives_nothing():
    silent = bare_field('XE "Rent"') + tag("r", tag("softHyphen")) + tag("bookmarkEnd", id=1)
    assert markdown(docx(tag("bookmarkStart", id=1, name="a") + p("Re", silent, "nt"))) == "Rent"


def test_the_line_above_the_notes_gives_nothing():
    line = tag("footnote", p(tag("r", tag("separator"))), id=0, type="separator")
    assert markdown(docx(p("Rent"), footnotes=line)) == "Rent"


def test_a_hidden_or_deleted_choice_is_not_live():
    xml = INLINE["drop-down"][0]
    hidden = docx(p(xml.replace("<w:r>", "<w:r><w:rPr><w:vanish/></w:rPr>")))
    assert (markdown(hidden), texts_in(SpanState.LIVE, hidden)) == ("<hidden>England</hidden>", "")
    assert texts_in(SpanState.DELETED, docx(p(revision("del", xml)))) == "England"
    assert texts_in(SpanState.LIVE, docx(p(xml))) == "England"


def test_an_uploaded_file_reads_the_same(tmp_path):
    data = with_chunk("text/html", "<p>Cap</p>", p(*(xml for xml, _ in INLINE.values())) + CHUNK)
    (tmp_path / "a.docx").write_bytes(data)
    assert rendered(read_word(tmp_path / "a.docx")).strip() == markdown(data)


def test_contains_finds_a_choice():
    assert "Law" in Document(docx(p("Law: ", INLINE["drop-down"][0]))).read(contains="england")


def test_the_map_says_where_a_note_is():
    data = docx(p("Pay", note_reference(), " now"), footnotes=tag("footnote", p("Net"), id=1))
    assert 'not in the text, after "Pay": [^footnote-1]' in Document(data).read("map")


def test_a_chart_and_smartart_give_their_words():
    def points(name, *values):
        cached = "".join(f'<pt idx="{at}"><v>{value}</v></pt>' for at, value in enumerate(values))
        return f"<{name}>{cached}</{name}>"

    title = f"<a:p {A}><a:r><a:t>Rent</a:t></a:r></a:p>"
    series = points("tx", "Due") + points("cat", 2024, 2025) + points("val", 10, 12)
    in_header = docx(p("A"), header=p(drawing("chart", '<x:chart r:id="extra"/>')))
    chart = with_part(in_header, "chart", "text/xml", f"<c>{title}<ser>{series}</ser></c>", "header")
    assert "[chart: Rent; Due: 2024 = 10, 2025 = 12]" in markdown(chart)
    diagram = docx(p(drawing("diagram", '<x:relIds r:dm="extra"/>')))
    assert markdown(with_part(diagram, "diagramData", "text/xml", f"<d>{title}</d>")) == "[SmartArt: Rent]"
    assert markdown(with_part(diagram, "diagramData", "text/xml", "<d")) == "[SmartArt: not read]"


@pytest.mark.parametrize(
    ("content_type", "data", "expected"),
    [
        ("text/html", "<p>Cap is <s>5</s>6</p>", "Cap is ~~5~~6"),
        ("application/xhtml+xml", '<p>Cap<span style="display:none">s</span></p>', "Cap<hidden>s</hidden>"),
        ("text/html", '<ol start="4"><li>Cap</ol>', "4. Cap"),
        ("text/plain", "Cap é".encode("utf-16"), "Cap é"),
        (
            "message/rfc822",
            "Content-Type: text/html; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n=C2=A35",
            "£5",
        ),
        (WORD, docx(p("Cap", style=NUMBERED), numbering=LIST), "1. Cap"),
        (WORD, with_chunk(WORD, docx(p("Deep")), CHUNK), "[embedded document, not read]"),
        (WORD, b"PK\x03\x04 damaged", "[embedded document, not read]"),
        ("application/rtf", r"{\rtf1 Cap}", "[embedded document, not read]"),
    ],
    ids=["HTML", "XHTML", "list", "text", "MHT", "Word", "Word in Word", "damaged", "RTF"],
)
def test_an_embedded_document_is_read_or_marked(content_type, data, expected):
    file = with_chunk(content_type, data)
    assert markdown(file) == f"Terms\n\n{expected}\n\nEnd"
    assert f"cannot be edited: {expected}\n" in Document(file).read("map")
    assert markdown(with_chunk(content_type, data, CHUNK)) == expected


@pytest.mark.parametrize(
    "command",
    [
        delete(block_id=0, through_block_id=1),
        {"type": "move", "block_id": 0, "to_block_id": 1, "position": "after"},
        {"type": "join", "block_id": 0},
    ],
    ids=["delete", "move", "join"],
)
@pytest.mark.parametrize("between", [CHUNK, control(CHUNK), INVENTED_BLOCK], ids=["bare", "held", "unknown"])
def test_blocks_around_an_embedded_document_do_not_go_without_it(command, between):
    file = with_chunk("text/plain", "Cap", p("Terms") + between + p("End"))
    assert Editor(file).send_one(command).status == Status.UNSUPPORTED


def test_an_embedded_document_outlives_the_paragraphs_of_its_control():
    body = control(p(revision("del", run("Old")), mark=revision("del")) + CHUNK) + p("End")
    editor = Editor(with_chunk("text/plain", "Cap", body))
    editor.accept()
    assert markdown(editor.export()) == "Cap\n\nEnd"


def heading(level, *content):
    return p(*content, style=tag("outlineLvl", val=level - 1))


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("AUTONUM", "1. 1. 1. 2. 2."),
        ("AUTONUMLGL", "1. 1.1. 1.1.1. 1.2. 2."),
        (r"AUTONUMLGL \e", "1 1.1 1.1.1 1.2 2"),
        ("AUTONUMOUT", "I. A. 1. B. II."),
        (r"AUTONUM \* alphabetic \s )", "a) a) a) b) b)"),
    ],
)
def test_paragraph_numbers_follow_the_headings(name, expected):
    number = bare_field(name)
    body = heading(1, number) + heading(2, number) + p(number) + heading(2, number) + heading(1, number)
    assert markdown(docx(body)).replace("#", "").split() == expected.split()


def test_listnum_counts_in_a_built_in_list():
    codes = (r"NumberDefault \l 5", "", r"\l 6", r"\l 5 \s 7", r"LegalDefault \l 2", "OutlineDefault")
    body = p(*(bare_field(f"LISTNUM {each}") + run(" ") for each in codes))
    assert markdown(docx(body)) == "(a) (b) (i) (g) 1.1. I."


def test_listnum_takes_a_number_from_its_paragraphs_list():
    body = p("Pay ", bare_field("LISTNUM"), " rent", style=NUMBERED) + p("Tax", style=list_property(1))
    editor = Editor(docx(body, numbering=decimal_list(1, "%1.", "(%2)") + list_using(1)))
    assert markdown(editor.original).split() == ["1.", "Pay", "(1)", "rent", "(2)", "Tax"]
    send_and_check_laws(editor, [delete("Pay rent")])
    assert editor.labels == ["1.", "(1)"]


@pytest.mark.parametrize(("language", "label"), [("en-GB", "First"), ("ru-RU", "Первый"), ("fi-FI", "1")])
@pytest.mark.parametrize("source", ["level", "mark", "defaults"])
def test_a_label_in_words_is_in_its_language(language, label, source):
    given = {source: tag("lang", val=language)}
    level = LIST.replace("decimal", "ordinalText").replace(
        "</w:lvl>", tag("rPr", given.get("level", "")) + "</w:lvl>"
    )
    defaults = tag("docDefaults", tag("rPrDefault", tag("rPr", given.get("defaults", ""))))
    body = p("A", style=NUMBERED, mark=given.get("mark", ""))
    assert Editor(docx(body, numbering=level, styles=defaults)).labels == [f"{label}."]


@pytest.mark.parametrize(
    ("properties", "shown", "state"),
    [
        (tag("vertAlign", val="superscript"), "<sup>1</sup>", SpanState.RAISED),
        (tag("strike"), "~~1~~", SpanState.STRUCK),
        (tag("dstrike"), "~~1~~", SpanState.STRUCK),
        (tag("vanish"), "<hidden>1</hidden>", SpanState.HIDDEN),
    ],
)
@pytest.mark.parametrize("kind", ["direct", "character", "paragraph", "table"])
def test_an_effect_counts_wherever_it_is_set(properties, shown, state, kind):
    body = {
        "direct": p(run("1", properties)),
        "character": p(run("1", tag("rStyle", val="S"))),
        "paragraph": p("1", style=tag("pStyle", val="S")),
        "table": table(row(cell("1")), properties=tag("tblStyle", val="S")),
    }[kind]
    data = docx(body, styles=tag("style", tag("rPr", properties), type=kind, styleId="S"))
    assert (shown in markdown(data), texts_in(state, data)) == (True, "1")


def test_text_that_is_moved_off_the_line_or_in_a_symbol_font_says_so():
    data = docx(p("$320", run("1", tag("position", val=8)), run("þ", tag("rFonts", ascii="Wingdings"))))
    assert markdown(data) == "$320<sup>1</sup>[symbol: ☑]"
    assert Document(data).read("map").splitlines()[-2:] == [
        '  superscript, after "$320": "1"',
        '  "þ" after "$3201" shows as [symbol: ☑]',
    ]


def test_the_label_of_a_hidden_paragraph_is_hidden():
    hidden = p(run("Void", tag("vanish")), style=NUMBERED, mark=tag("vanish"))
    run_in = p("Heading", style=NUMBERED, mark=tag("vanish") + tag("specVanish"))
    assert texts_in(SpanState.LIVE, docx(hidden + run_in, numbering=LIST)) == "2. Heading"


def test_the_label_of_an_inserted_paragraph_is_its_authors():
    file = WordFile(
        docx(p(revision("ins", run("New")), style=NUMBERED, mark=revision("ins")), numbering=LIST)
    )
    assert next(markdown_passages(file)).spans[0][:3] == ("1. ", SpanState.LIVE, "Ann")


def test_the_label_of_a_paragraph_that_is_put_in_a_list_is_its_authors():
    listed = p("Old", style=NUMBERED, last=revision("pPrChange", tag("pPr", tag("keepNext"))))
    assert next(markdown_passages(WordFile(docx(listed, numbering=LIST)))).spans[0].author == "Ann"


def test_struck_and_hidden_words_in_a_comment_are_not_live():
    words = p("We ", run("do not", tag("strike")), " agree", run(" yet", tag("vanish")))
    data = docx(p(comment_range("Cap")), comments=comment(words))
    assert "We ~~do not~~ agree" in markdown(data)
    assert (texts_in(SpanState.STRUCK, data), texts_in(SpanState.HIDDEN, data)) == ("do not", "yet")


def test_any_mixture_of_elements_can_be_read():
    random = Random(1)
    source = etree.fromstring(unzip_parts(docx(p(*(xml for xml, _ in INLINE.values()))))["word/document.xml"])
    for _ in range(60):
        root = etree.fromstring(etree.tostring(source))
        for _ in range(12):
            one, other = random.sample(list(root[0].iter())[1:], 2)
            if one not in other.iterancestors():
                other.append(one)
        data = zip_parts(unzip_parts(docx("")) | {"word/document.xml": etree.tostring(root)})
        assert rendered(markdown_passages(WordFile(data))).strip() == markdown(data)
        assert Document(data).read("map")


def test_a_note_that_nothing_cites_is_hidden():
    notes = tag("footnote", p("Cited"), id=1) + tag("footnote", p("Left behind"), id=2)
    assert texts_in(SpanState.HIDDEN, docx(p("Pay", note_reference()), footnotes=notes)) == "Left behind"
