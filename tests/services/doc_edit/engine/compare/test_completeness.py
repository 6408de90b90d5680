"""If two files would print differently the comparison says so, and otherwise it stays quiet."""

import re
from random import Random

import pytest

from chambers_cli.output.documents import format_comparison
from chambers_core.errors import ChambersError
from chambers_docedit import Document, compare
from tests.services.doc_edit.engine.compare import rich_file as rich
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.libreoffice import convert, needs_libreoffice
from tests.support.word_files import docx, run
from tests.support.word_markup import (
    LIST,
    LOCATIONS,
    NUMBERED,
    cell,
    comment,
    comment_range,
    control,
    field,
    note_reference,
    p,
    replace_in_parts,
    revision,
    row,
    table,
    tag,
)

RICH = rich.rich_file()

# Each is a kind of mutation that leaves the printed pages as they are.
NOT_PRINTED = re.compile(
    "|".join(
        [
            r"^\[Content_Types\]|Relationship(@Id|@Type| given a child)$|@(Ignorable|space)$",
            r"/(bookmark|commentRange)(Start|End)|comment@(author|date)$",
            r"/(docPr|cNvPr|cNvPicPr|tag|lang|zoom)\b|/(spPr|sdtPr|tcPr) removed$",
            # What is removed has the default value.
            r"/(ilvl|numFmt) removed$",
            # The stored number of the page.
            r"ftr/p/r(/t text|/t removed| removed)$",
            # Word shows no child of these, and has no properties there.
            r"/(t|instrText|tab|sdt|\w+Style|\w+Reference|numPr|ilvl|numId) given a child$",
            r"styles/(docDefaults(/rPrDefault)?|style) given a child$|^word/numbering.* given a child$",
            r"^word/(footnotes.xml footnotes|comments.xml .*) given a child$",
        ]
    )
)


def reported(old, new):
    found = compare(old, new)
    assert all(each.where for each in found.changes)
    return [each[1:3] for each in found.changes], found.not_shown


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.sampled(3)
def test_any_one_mutation_is_reported_unless_it_does_not_print(seed):
    random, missed = Random(seed), []
    printing = [each for each in rich.mutations(RICH) if not NOT_PRINTED.search(each[0])]
    assert len(printing) > 400
    for description, mutate in printing[seed::8]:
        files = [RICH, mutate(random)]
        random.shuffle(files)
        try:
            if reported(*files) == ([], []):
                missed.append(description)
        except ChambersError:
            assert description.startswith("_rels/") or description.endswith("/body removed")
    assert missed == []


def test_how_a_file_is_stored_is_no_difference():
    restored = changed(
        ("seal.png", "image7.png"),
        ('"seal"', '"rId9"'),
        ("pic:", "picture:"),
        (":pic=", ":picture="),
        ('"Clause"', '"Klausel"'),
        ('name="Seal"', 'name="Picture 1" descr="A seal"'),
        ("<w:p>", '<w:p w:rsidR="00A1B2C3">'),
        ("<w:b>", '<w:b w:val="true">'),
        ('percent="100"', 'percent="150"'),
    )
    assert reported(RICH, restored) == ([], [])


@pytest.mark.parametrize("place", LOCATIONS)
@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (rich.tick(True), rich.tick(False), ("☒", "☐")),
        (rich.law(0), rich.law(1), ("England", "New York")),
        (rich.equation(), rich.equation("sSup", "e", "sup"), ("[equation: P/2]", "[equation: P^2]")),
    ],
    ids=["tick", "choice", "equation"],
)
def test_what_an_atom_displays_is_in_the_redline(place, old, new, words):
    first, second = (LOCATIONS[place](p("It is ", each, "."), p("End")) for each in (old, new))
    assert reported(first, second) == ([words], [])
    for decision, expected in (("accept", second), ("reject", first)):
        redline = Document(compare(first, second).redline)
        getattr(redline, decision)()
        assert reported(redline.save(), expected) == ([], [])


@pytest.mark.parametrize("place", LOCATIONS)
def test_a_picture_is_compared_by_its_bytes_wherever_it_is(place):
    def sealed(shade):
        source = {"header": "header", "footer": "footer", "footnote": "footnotes", "endnote": "endnotes"}
        file = LOCATIONS[place](p("Seal", rich.picture("x")), p("End"))
        return rich.with_part(file, "x", "image", "x.png", rich.png(shade), source.get(place, "document"))

    changes, [line] = reported(sealed(0), sealed(255))
    assert changes == []
    assert line.endswith("“Seal”: picture or object changed")


def changed(*pairs):
    parts = rich.unzip_parts(RICH)
    for old, new in pairs:
        assert any(old.encode() in each for each in parts.values())
        parts = {
            name.replace(old, new): each.replace(old.encode(), new.encode()) for name, each in parts.items()
        }
    return rich.zip_parts(parts)


@pytest.mark.parametrize(
    ("old", "new", "line"),
    [
        (
            "No refunds.",
            "Full refunds.",
            "table 1, starting “Fee”: embedded document after it changed: "
            "“No refunds.” is now “Full refunds.”",
        ),
        ('"%1."', '"Article %1"', "1: numbering changed: “1.” is now “Article 1”"),
        (
            "DRAFT",
            "FINAL",
            "header1, starting “Private”: picture or object changed: “[WordArt: DRAFT]” is now "
            "“[WordArt: FINAL]”",
        ),
        (
            "<w:pgNumType",
            tag("footnotePr", tag("numStart", val=5)) + "<w:pgNumType",
            "section 2: footnote numbering changed: decimal from 1 (continuous) is now decimal from 5 "
            "(continuous)",
        ),
        ("<w:pgNumType", "<w:titlePg/><w:pgNumType", "section 2: first page's header removed: “Private"),
        ("<w:body>", "<w:body><w:novelty/>", "1: “novelty” element before it added"),
    ],
)
def test_what_the_redline_cannot_show_is_reported_with_its_place(old, new, line):
    changes, not_shown = reported(RICH, changed((old, new)))
    assert changes == []
    assert not_shown[0].removeprefix("Article ").startswith(line)


def test_labels_that_shift_are_one_line_unless_the_redline_explains_them():
    def clauses(*texts, start=1):
        numbering = LIST.replace('start w:val="1"', f'start w:val="{start}"')
        return docx("".join(p(each, style=NUMBERED) for each in texts) + p("End"), numbering=numbering)

    assert reported(clauses(*"ABCDE"), clauses(*"ABCDE", start=2))[1] == [
        "2: numbering changed: “1.” is now “2.”, “2.” is now “3.”, "
        "and so on for 5 paragraphs until “5.” is now “6.”"
    ]
    assert reported(clauses(*"BCDE"), clauses(*"ABCDE")) == ([("", "A")], [])


def test_the_data_that_word_fills_a_control_from_is_compared():
    def bound(name):
        file = docx(p("Between ", control(run("Acme"), tag("dataBinding", xpath="/deal[1]/party[1]"))))
        return rich.with_part(file, "data", "customXml", "item1.xml", f"<deal><party>{name}</party></deal>")

    assert reported(bound("Acme"), bound("Shell Co"))[1] == [
        "starting “Between Acme”: content control changed: “Acme” is now “Shell Co”"
    ]


def test_a_charts_values_are_compared():
    def charted(value):
        namespace = "http://schemas.openxmlformats.org/drawingml/2006/chart"
        graphic = rich.drawing(f'<c:chart xmlns:c="{namespace}" r:id="c"/>', "chart")
        chart = f'<chartSpace xmlns="{namespace}"><numCache><pt><v>{value}</v></pt></numCache></chartSpace>'
        return rich.with_part(docx(p("Sales", graphic)), "c", "chart", "chart1.xml", chart)

    assert reported(charted(5), charted(50))[1][0].startswith("starting “Sales”: picture or object changed")


def test_an_external_comment_is_reported_and_an_internal_one_is_not():
    def commented(text):
        return docx(p(comment_range("Cap")), comments=comment(p(text)))

    assert reported(docx(p("Cap")), commented("Why?"))[1] == [
        "starting “Cap”: comment by Carol added: “Why?”"
    ]
    assert reported(docx(p("Cap")), commented("[Internal] We can go lower.")) == ([], [])


def test_all_differences_of_layout_are_one_line():
    relaid = changed(
        ('w:after="240"', 'w:after="480"'),
        ('w:top="1440"', 'w:top="720"'),
        ('w:w="3000"', 'w:w="2500"'),
        ('w:val="150"', 'w:val="50"'),
    )
    assert reported(RICH, relaid) == (
        [],
        [
            "layout: paragraph format (1), character format (after 1.1, starting “Late”), "
            "table format (table 1, starting “Fee”), page setup (section 2)"
        ],
    )


@pytest.mark.parametrize(
    ("instruction", "differs"), [(" PAGE ", False), ("numpages \\* Arabic", False), (" REF PAGE ", True)]
)
def test_the_stored_number_of_a_page_is_no_difference(instruction, differs):
    old, new = (docx(p("End"), footer=p("Page ", field(instruction, number))) for number in ("1", "12"))
    assert reported(old, new) == ([("1", "12")] * differs, [])


def test_a_grid_change_that_changes_nothing_is_no_difference():
    column = tag("gridCol", w=4000)
    unchanged = column + revision("tblGridChange", tag("tblGrid", column))
    found = compare(*(docx(table(row("Fee"), grid=each) + p("End")) for each in (column, unchanged)))
    assert found[1:] == ([], [], [])


def test_a_header_that_prints_on_no_page_is_no_difference():
    def unused(text):
        return replace_in_parts(docx(p("End"), header=p(text)), ('"default"', '"first"'))

    assert reported(unused("Draft"), unused("Final")) == ([], [])


def test_a_cell_in_place_of_a_gap_is_layout_unless_it_has_text():
    def fees(*last):
        short = row("Fee", *last, properties="" if last else tag("gridAfter", val=1))
        return docx(table(row("Item", "Sum"), short) + p("End"))

    assert [each.partition(":")[0] for each in reported(fees(), fees(cell(p())))[1]] == ["layout"]
    assert reported(fees(), fees("£5"))[1][0] == "table 1, row 2 “Fee”: table cell added: “£5”"


def test_our_own_change_is_known_again_when_only_its_local_time_is_kept():
    ours = docx(p("Pay in ", revision("ins", run("30"), date="2026-06-01T09:07:00Z"), " days."))
    found = compare(ours, replace_in_parts(ours, ("T09:07", "T14:37")))
    assert found[1:] == ([], [], [])


def test_a_paragraph_with_no_words_is_placed_by_those_before_it():
    old, new = (
        rich.with_part(docx(p("Signed") + p(rich.picture("x"))), "x", "image", "x.png", rich.png(shade))
        for shade in (0, 255)
    )
    assert reported(old, new)[1] == ["after “Signed”: picture or object changed"]


def test_the_command_line_counts_what_the_redline_cannot_show():
    margins = ('w:top="1440"', 'w:top="720"')
    assert list(format_comparison(compare(RICH, changed(margins)))) == [
        "1 difference(s), which the redline cannot show:",
        "   layout: page setup (section 2)",
    ]
    assert list(format_comparison(compare(RICH, changed(margins, ("Definitions", "Terms"))))) == [
        "2 difference(s): 1 that the redline cannot show, and 1 in it, with 1 made without tracking.",
        "   1: [-Definitions-]{+Terms+}\tapply",
        "The redline cannot show:",
        "   layout: page setup (section 2)",
    ]


def test_a_format_that_the_redline_cannot_track_is_still_reported():
    old = docx(p("Capped ", rich.tick(True)))
    new = docx(p("Capped ", rich.tick(True).replace("<w:r>", "<w:r>" + tag("rPr", tag("sz", val=40)))))
    assert reported(old, new) == ([], ["starting “Capped”: “☒”, size now 20pt"])


def test_a_property_counts_only_if_a_field_shows_it():
    def with_client(body, name):
        variables = tag("docVars", tag("docVar", name="Client", val=name))
        return rich.with_part(docx(body), "s", "settings", "s.xml", rich.word_part("settings", variables))

    shown = p(field(" DOCVARIABLE Client ", "Acme"))
    assert reported(with_client(shown, "Acme"), with_client(shown, "Shell Co"))[1] == [
        "field Client: the property that it shows changed: “Acme” is now “Shell Co”"
    ]
    assert reported(with_client(p("End"), "Acme"), with_client(p("End"), "Shell Co")) == ([], [])


def test_the_header_of_an_empty_body_is_compared():
    assert reported(docx("", header=p("Draft")), docx("", header=p("Final"))) == ([("Draft", "Final")], [])


def test_a_note_that_is_missing_is_reported():
    body = p("Fees", note_reference())
    old, new = (docx(body, footnotes=each) for each in (tag("footnote", p("Net."), id=1), ""))
    assert reported(old, new)[1] == ["starting “Fees”: note added: “[missing]”"]


@needs_corpus
@needs_libreoffice
def test_a_contract_that_libreoffice_saved_again_differs_only_in_layout(tmp_path):
    contracts = corpus_paths("contracts")
    for original, saved in zip(contracts, convert(contracts, "docx", tmp_path), strict=True):
        found = compare(original.read_bytes(), saved.read_bytes())
        assert (found.changes, found.untracked) == ([], []), original.name
        assert [each.partition(":")[0] for each in found.not_shown] == ["layout"], original.name
