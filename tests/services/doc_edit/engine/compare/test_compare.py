"""Rejecting a comparison gives the first file, and accepting it the second's text."""

import re
from collections import Counter
from random import Random

import pytest
from lxml import etree

from chambers_docedit import Document, compare
from tests.support import scenarios
from tests.support.corpus import corpus_paths, needs_corpus
from tests.support.editing import Editor, edit, word_file
from tests.support.word_checks import new_audit_errors, outline, paragraph_texts
from tests.support.word_files import docx, run, unzip_parts, zip_parts
from tests.support.word_markup import (
    LIST,
    LOCATIONS,
    NUMBERED,
    PICTURE,
    cell,
    field,
    note_reference,
    p,
    replace_in_parts,
    revision,
    row,
    table,
    tag,
)
from tests.support.word_revisions import W

CONTRACTS = corpus_paths("contracts")


def decided(data, *, accept):
    file = Document(data)
    (file.accept if accept else file.reject)()
    return Document(file.save())


def text(document, skipped=()):
    """The body character for character, and what each other kind of part says."""
    blocks = document.blocks()
    body = [
        ("".join(run.text for run in document.content(block.id).runs), block.table_id is not None)
        for block in blocks
        if block.part == "body"
    ]
    rest = Counter(
        (block.part.rstrip("-0123456789"), block.text)
        for block in blocks
        if not block.part.startswith(("body", *skipped)) and block.text
    )
    return body, rest


def ending_in_a_paragraph(data):
    """As Word opens it. One of the contracts ends in a table, which Word does not allow."""
    parts, body = unzip_parts(data), "word/document.xml"
    return zip_parts(parts | {body: parts[body].replace(b"</w:tbl><w:sectPr", b"</w:tbl><w:p/><w:sectPr")})


def header_parts(data, pages=r"\w+"):
    parts = {name: xml.decode(errors="replace") for name, xml in unzip_parts(data).items()}
    references = re.findall("<w:(?:head|foot)erReference[^>]*>", parts["word/document.xml"])
    ids = {re.search('r:id="(.*?)"', each)[1] for each in references if re.search(f'"{pages}"', each)}
    links = re.findall("<Relationship [^>]*>", parts["word/_rels/document.xml.rels"])
    used = (each for each in links if re.search(' Id="(.*?)"', each)[1] in ids)
    return [parts["word/" + re.search('Target="(.*?)"', each)[1]] for each in used]


def printed_headers(data):
    """For each paragraph that has text, the words in its section's default header and footer."""
    parts = unzip_parts(data)
    links = etree.fromstring(parts["word/_rels/document.xml.rels"])
    targets = {each.get("Id"): "word/" + each.get("Target") for each in links}
    body, words, found, waiting = etree.fromstring(parts["word/document.xml"]), {}, [], 0
    for _, element in etree.iterwalk(body, events=("start",), tag=(W + "p", W + "sectPr")):
        waiting += any(each.text for each in element.iter(W + "t"))
        for reference in element.iterfind(f"*[@{W}type='default']"):
            [link_id] = (value for name, value in reference.items() if name.endswith("}id"))
            texts = etree.fromstring(parts[targets[link_id]]).iter(W + "t")
            # Digits are left out, since a page number is stored with any value.
            words[reference.tag] = re.sub(r"[\d\s]", "", "".join(each.text or "" for each in texts))
        if element.tag == W + "sectPr":
            found, waiting = found + [{tag: text for tag, text in words.items() if text}] * waiting, 0
    return found


def exact(old, new, *, audit=False):
    found = compare(old, new)
    assert text(decided(found.redline, accept=False)) == text(decided(old, accept=True))
    accepted, second = decided(found.redline, accept=True), decided(new, accept=True)
    counts = {len(header_parts(each)) for each in (old, new)}
    # Word cannot track which header a section has, so a difference in that is reported instead.
    reported = any(re.match(r"section \d+: .*?(head|foot)er ", each) for each in found.not_shown)
    is_whole = max(counts) <= 1 or (len(counts) == 1 and not reported)
    skipped = () if is_whole else ("header", "footer")
    assert text(accepted, skipped) == text(second, skipped)
    if not is_whole:
        assert reported or printed_headers(accepted.save()) == printed_headers(second.save())
        shown = " ".join([*(block.text for block in Document(found.redline).blocks()), *found.not_shown])
        printed = {
            "".join(re.findall("<w:t(?: [^>]*)?>([^<]*)", xml)).strip()
            for xml in header_parts(new, "default")
        }
        assert [each for each in printed if each[:20] not in shown] == []
    # And by an accept and a reject that share no code with ours.
    assert paragraph_texts(found.redline, "reject") == paragraph_texts(old, "accept")
    assert paragraph_texts(found.redline, "accept") == paragraph_texts(new, "accept")
    assert not audit or new_audit_errors(old, found.redline) == []
    return found


@needs_corpus
@pytest.mark.parametrize("at", range(15))
@pytest.mark.parametrize("step", [1, -1])
@pytest.mark.sampled(5)
def test_it_is_exact_on_pairs_of_contracts(at, step):
    old, new = CONTRACTS[at].read_bytes(), CONTRACTS[(at + step) % len(CONTRACTS)].read_bytes()
    old, new = map(ending_in_a_paragraph, (old, new))
    found = exact(old, new)
    body = "word/document.xml"
    rejected, first = (outline(*each)[body] for each in ((found.redline, "reject"), (old, "accept")))
    assert [line for line in rejected if "sectPr" not in line] == [
        line for line in first if "sectPr" not in line
    ]


@pytest.mark.parametrize("seed", range(40))
def test_it_is_exact_on_generated_documents(seed):
    random = Random(seed)
    editor = Editor(scenarios.document(random))
    editor.send(*scenarios.batch(random, editor.mirror, 8))
    exact(editor.original, editor.export())
    exact(editor.export(), scenarios.document(random))


@pytest.mark.parametrize("place", LOCATIONS)
def test_a_change_is_found_in_every_place(place):
    old, new = (LOCATIONS[place](p(f"Pay within {days} days."), p("End")) for days in (14, 30))
    assert [each[1:3] for each in exact(old, new, audit=True).changes] == [("14", "30")]


@pytest.mark.parametrize("place", LOCATIONS)
def test_a_part_that_only_one_has_comes_and_goes(place):
    plain, rich = docx(p("See") + p("End")), LOCATIONS[place](p("Only here."), p("End"))
    assert exact(plain, rich, audit=True).not_shown == []
    # The validator faults a row whose only property is its deletion, though Word writes them so.
    exact(rich, plain, audit=place != "cell")


def test_it_reads_word_by_word():
    old = word_file(
        "The Supplier shall pay £12,500.00 within 14 days.", "Gone entirely.", "Risk passes on delivery."
    )
    new = word_file(
        "The Customer shall pay £12,750.00 within 14 days.", "Risk passes on payment in full.", "New."
    )
    assert Editor(exact(old, new).redline).redline == [
        "The [-Supplier-]{+Customer+} shall pay £[-12,500.00-]{+12,750.00+} within 14 days.",
        "[-Gone entirely.¶-]",
        "Risk passes on [-delivery-]{+payment in full+}.{+¶+}",
        "{+New.+}",
    ]


def test_a_rewritten_phrase_is_not_split_at_the_small_words_that_it_shares():
    old, new = (
        word_file(f"Fees are due on {when} under this agreement.")
        for when in ("receipt of an invoice", "completion of the works")
    )
    assert [each[1:3] for each in exact(old, new).changes] == [
        ("receipt of an invoice", "completion of the works")
    ]


def test_rows_are_compared_cell_by_cell_and_a_new_column_replaces_the_table():
    fees = [row("Set-up fee", "100"), row("Licence fee each year", "200")]
    old = docx(table(*fees) + p("End"))
    changed = exact(old, docx(table(row("Licence fee each year", "250"), row("Support", "50")) + p("End")))
    assert [each.description for each in changed.changes] == ["table row deleted", "", "table row inserted"]
    exact(old, docx(table(row("Set-up fee", "100", "Once")) + p("End")))


def test_a_new_clause_is_numbered_with_the_others_and_a_lost_number_is_a_change():
    old = docx(
        p("First.", style=NUMBERED) + p("Third.", style=NUMBERED) + p("Last.", style=NUMBERED), numbering=LIST
    )
    other = NUMBERED.replace('numId w:val="1"', 'numId w:val="7"')
    clauses = "".join(p(each, style=other) for each in ("First.", "Second.", "Third."))
    new = docx(clauses + p("Last."), numbering=LIST.replace('w:numId="1"', 'w:numId="7"'))
    assert Editor(exact(old, new).redline).labels == ["1.", "2.", "3.", ""]


def test_a_field_whose_result_changed_is_replaced_whole():
    old, new = (docx(p("See ", field(" REF a \\r ", label), " above.")) for label in ("1.6", "1.7"))
    assert "fldChar" not in "".join(outline(exact(old, new).redline, "accept")["word/document.xml"])


def test_it_tells_the_untracked_changes_from_the_tracked():
    editor = Editor.of("Pay within 14 days.", "The cap is 100.", "English law applies.")
    editor.send(edit("14", "30"))
    ours = (
        unzip_parts(editor.export())["word/document.xml"]
        .decode()
        .partition("<w:body>")[2]
        .partition("</w:p>")[0]
    )
    counter = p("The cap is ", revision("del", run("100")), revision("ins", run("50")), ".")
    found = exact(editor.export(), docx(f"{ours}</w:p>{counter}{p('French law applies.')}"))
    assert [each[1:3] for each in found.changes] == [("100", "50"), ("English", "French")]
    assert [each[1:3] for each in found.untracked] == [("English", "French")]


def accepts_to(found, new):
    """Once accepted, nothing is left to find."""
    file = Document(found.redline)
    file.accept()
    return compare(file.save(), new).changes == []


def liable(properties="", **parts):
    return docx(p("We are ", run("not", properties), " liable."), **parts)


@pytest.mark.parametrize(
    ("properties", "done", "undone"),
    [
        ("<w:vanish/>", "now hidden", "no longer hidden"),
        (
            tag("color", val="FEFEFE"),
            "now the colour of its background",
            "no longer the colour of its background",
        ),
        (tag("sz", val=2), "now too small to read", "no longer too small to read"),
        ("<w:strike/>", "now struck through", "no longer struck through"),
        ("<w:dstrike/>", "now struck through twice", "no longer struck through twice"),
        ("<w:b/><w:caps/>", "now bold, now in capitals", "no longer bold, no longer in capitals"),
        (tag("u", val="double"), "now underlined", "no longer underlined"),
        (tag("vertAlign", val="superscript"), "now superscript", "now on the line"),
        (tag("highlight", val="yellow"), "now highlighted", "no longer highlighted"),
        (tag("color", val="FF0000"), "colour now #FF0000", "colour now #000000"),
        (tag("sz", val=12), "size now 6pt", "size now 10pt"),
    ],
)
def test_an_untracked_change_of_formatting_is_found(properties, done, undone):
    for old, new, description in (
        (liable(), liable(properties), done),
        (liable(properties), liable(), undone),
    ):
        found = exact(old, new, audit=description == done)
        assert [each[:4] for each in found.untracked] == [
            ("starting “We are not liable.”", "not", "not", description)
        ]
        assert outline(found.redline, "reject") == outline(old)
        assert accepts_to(found, new)


def test_words_that_go_out_of_sight_are_struck_out_where_a_reader_sees_them():
    assert Editor(exact(liable(), liable("<w:vanish/>")).redline).redline == ["We are [-not-]{+not+} liable."]


def test_formatting_is_compared_as_it_shows_whatever_supplies_it():
    def styled(properties):
        style = tag("style", tag("name", val="Key") + tag("rPr", properties), type="character", styleId="Key")
        return liable(tag("rStyle", val="Key"), styles=style)

    assert exact(styled("<w:b/>"), liable("<w:b/>")).changes == []
    assert [each[1:4] for each in exact(styled(""), styled("<w:vanish/>")).changes] == [
        ("not", "not", "now hidden")
    ]
    found = exact(styled("<w:b/>"), styled(""))
    assert [each.description for each in found.changes] == ["no longer bold"]
    assert accepts_to(found, styled(""))


def test_a_cell_can_put_its_text_out_of_sight():
    def fees(fill="000000", properties=""):
        white = p(run("Cap", tag("color", val="FFFFFF")))
        return docx(
            table(row(cell(white, tag("shd", val="clear", fill=fill)), properties=properties)) + p("End")
        )

    assert exact(fees(), fees("FFFFFF")).changes[0].description == "now the colour of its background"
    assert exact(fees(), fees(properties="<w:hidden/>")).changes[0].description == "now hidden"


BLACK_GROUNDS = [tag("shd", val="clear", fill="000000"), tag("shd", val="solid", color="auto", fill="FFFFFF")]


@pytest.mark.parametrize("shading", BLACK_GROUNDS)
@pytest.mark.parametrize("where", ["run", "paragraph", "character style", "paragraph style"])
def test_shading_can_put_text_out_of_sight_wherever_it_is_stated(where, shading):
    def shaded(place):
        def at(name):
            return shading * (place == name)

        styles = tag("style", tag("rPr", at("character style")), type="character", styleId="C")
        styles += tag("style", tag("pPr", at("paragraph style")), type="paragraph", styleId="P")
        words = run("No cap.", tag("rStyle", val="C") + tag("color", val="000000") + at("run"))
        return docx(p(words, style=tag("pStyle", val="P") + at("paragraph")), styles=styles)

    [change] = exact(shaded(None), shaded(where)).changes
    assert change.description == "now the colour of its background"


def test_new_text_that_does_not_show_is_pointed_out():
    new = docx(
        p("We are ", run("not ", "<w:vanish/>"), "liable.") + p(run("No cap.", "<w:vanish/>")) + p("End")
    )
    assert [each.description for each in exact(word_file("We are liable.", "End"), new).changes] == [
        "the new text is hidden",
        "paragraph inserted, the new text is hidden",
    ]


def test_a_link_that_leads_elsewhere_is_found():
    def terms(address):
        return docx(
            p("See ", f'<w:hyperlink r:id="t">{run("the terms")}</w:hyperlink>'), links={"t": address}
        )

    old, new = terms("https://example.com/v1"), terms("https://example.com/v2")
    found = exact(old, new, audit=True)
    assert found.changes == [
        (
            "starting “See the terms”",
            "the terms",
            "the terms",
            "now a link to https://example.com/v2",
            "See ",
            "",
        )
    ]
    assert accepts_to(found, new)
    assert exact(old, terms("https://example.com/v1/")).changes == []


def test_a_change_of_indent_is_found_and_a_tracked_change_of_formatting_is_not_untracked():
    old, new = (
        word_file("in each case in writing."),
        docx(p("in each case in writing.", style=tag("ind", left=1440))),
    )
    assert [each.description for each in exact(old, new, audit=True).untracked] == ["left indent 72 pt"]
    found = exact(liable(), liable("<w:strike/>" + revision("rPrChange", tag("rPr"))))
    assert (len(found.changes), found.untracked) == (1, [])


CLAUSES = [
    "Late payment",
    "Interest runs on any late sum at 4% a year until it is paid.",
    "Either party may end this agreement on notice.",
    "Notices are given in writing.",
    "Risk passes on delivery.",
    "English law applies.",
]


def test_paragraphs_that_move_together_are_one_of_words_own_moves():
    found = exact(word_file(*CLAUSES), word_file(*CLAUSES[2:5], *CLAUSES[:2], CLAUSES[5]), audit=True)
    assert [each.description for each in found.changes] == ["moved"]
    assert [card.kind for card in Editor(found.redline).cards] == ["move"]
    body = unzip_parts(found.redline)["word/document.xml"]
    assert (body.count(b"<w:moveFromRangeStart"), body.count(b"<w:moveToRangeStart")) == (1, 1)


@pytest.mark.parametrize(
    ("words", "description"),
    [(run("14"), "“4” changed to “14”"), (run("4", "<w:strike/>"), "“4” now struck through")],
)
def test_a_change_cannot_hide_in_a_move(words, description):
    before, after = CLAUSES[1].split("4")
    new = word_file(*CLAUSES[2:5], p(before, words, after), CLAUSES[5])
    [move] = exact(word_file(*CLAUSES[1:]), new, audit=True).changes
    assert move.description == f"moved, {description}"


@pytest.mark.parametrize(("note", "description"), [("Net of tax.", False), ("Gross of tax.", True)])
def test_a_change_cannot_hide_in_the_note_of_a_paragraph_that_moves(note, description):
    noted = p(CLAUSES[1], note_reference())
    old = word_file(noted, *CLAUSES[2:], footnotes=tag("footnote", p("Net of tax."), id=1))
    new = word_file(*CLAUSES[2:5], noted, CLAUSES[5], footnotes=tag("footnote", p(note), id=1))
    [move] = exact(old, new).changes
    assert ("“Net” changed to “Gross”" in move.description) == description
    assert ("changed" in move.description) == description


@pytest.mark.parametrize("seed", range(30))
def test_it_is_exact_however_paragraphs_are_shuffled(seed):
    random = Random(seed)

    def shuffled():
        chosen = [*map(p, random.sample(CLAUSES, 5)), p("A noted sum", note_reference())]
        random.shuffle(chosen)
        for at in random.sample([0, 2, 5], random.randint(0, 2)):
            chosen[at] = table(row("Set-up fee")) + chosen[at]
        chosen = [each.replace(" on ", " after ") if random.random() < 0.3 else each for each in chosen]
        return word_file(*chosen, footnotes=tag("footnote", p("Net of tax."), id=1))

    exact(shuffled(), shuffled())


def test_equal_files_give_the_first_and_a_picture_that_cannot_be_copied_is_reported():
    old = docx(p("Seal", PICTURE))
    assert compare(old, old)[:2] == (old, [])
    linked = PICTURE.replace("/></w:pict>", '><v:imagedata r:id="x"/></v:rect></w:pict>')
    assert "picture" in compare(docx(p("Seal")), docx(p("Seal", linked))).not_shown[0]


def test_a_difference_in_a_table_has_its_row_and_the_words_beside_it():
    def priced(rate: str) -> bytes:
        fees = table(
            row(cell(p("Fee")), cell(p("£5"))), row(cell(p("Interest")), cell(p(f"At {rate} a month")))
        )
        return docx(table(row(cell(p("Parties")))) + p("Fees") + fees + p("End"))

    assert compare(priced("5"), priced("0.5")).untracked == [
        ("table 2, row 2 “Interest”", "5", "0.5", "", "At ", " a month")
    ]


def test_a_page_reference_differs_only_if_it_is_more_than_a_page_number():
    three, four, words = (docx(p("See ", field("PAGEREF rent", each))) for each in ("3", "4", "no rent"))
    found = compare(three, four)
    assert (found.changes, found.not_shown) == ([], [])
    assert [(each.original_text, each.suggested_text) for each in exact(three, words).changes] == [
        ("3", "no rent")
    ]


def test_a_digit_that_is_raised_by_a_distance_is_a_change():
    found = exact(*(docx(p("$320 ", run("1", each))) for each in ("", tag("position", val=12))))
    assert [each.description for each in found.changes] == ["now superscript"]


def test_a_footer_outlives_the_deleted_section_from_which_it_was_inherited():
    reference = '<w:footerReference w:type="default" r:id="footer"/>'
    new = docx(p("Terms"), footer=p("Confidential"))
    old = docx(p("Cover", last=tag("sectPr", "moved")) + p("Terms"), footer=p("Confidential"))
    old = replace_in_parts(old, (reference, ""), ("moved", reference))
    accepted = decided(exact(old, new).redline, accept=True)
    assert [block.text for block in accepted.blocks()] == ["Terms", "Confidential"]


def test_an_updated_table_of_contents_is_no_change():
    entries = (tag("hyperlink", run("Rent") + field(f"PAGEREF _Toc{n}", n), anchor=f"_Toc{n}") for n in "34")
    found = compare(*(docx(p(each)) for each in entries))
    assert (found.changes, [each for each in found.not_shown if not each.startswith("layout")]) == ([], [])


def test_text_that_a_table_style_strikes_is_a_change():
    body = table(row("No rent"), properties=tag("tblStyle", val="T")) + p("End")
    styles = (tag("style", tag("rPr", each), type="table", styleId="T") for each in ("", tag("strike")))
    found = exact(*(docx(body, styles=each) for each in styles))
    assert [each.description for each in found.changes] == ["now struck through"]


@pytest.mark.parametrize("effect", ["strike", "vanish"])
@pytest.mark.parametrize("name", ["ruby text", "equation"])
def test_text_cancelled_inside_ruby_or_an_equation_is_not_layout(name, effect):
    def file(properties):
        ruby = tag("r", tag("ruby", tag("rt", run("not", properties)) + tag("rubyBase", run("due"))))
        math = 'xmlns:m="http://schemas.openxmlformats.org/officeDocument/2006/math"'
        equation = f"<m:oMath {math}><m:r>{tag('rPr', properties)}<m:t>2</m:t></m:r></m:oMath>"
        return docx(p("Pay", equation if name == "equation" else ruby))

    found = compare(file(""), file(tag(effect)))
    assert found.changes or [each for each in found.not_shown if not each.startswith("layout")]
