import re
import time

import pytest

from chambers_ops.demo.sample import agreement
from chambers_word.formatting.numbering import Label, Numbering
from chambers_word.formatting.styles import Styles
from chambers_word.markup.wml import W, child_value, parse_int
from chambers_word.opc.package import Package
from tests.support import libreoffice
from tests.support.corpus import CORPUS, needs_corpus
from tests.support.printed_labels import paragraphs, printed_labels
from tests.support.word_files import docx, paragraph


def level(ilvl, text, form="decimal", start=1, extra=""):
    return (
        f'<w:lvl w:ilvl="{ilvl}"><w:start w:val="{start}"/><w:numFmt w:val="{form}"/>{extra}'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
    )


def abstract(*levels, number=1):
    return f'<w:abstractNum w:abstractNumId="{number}">{"".join(levels)}</w:abstractNum>'


def num(num_id, override="", *, ilvl=0, of=1):
    overrides = f'<w:lvlOverride w:ilvl="{ilvl}">{override}</w:lvlOverride>' if override else ""
    return f'<w:num w:numId="{num_id}"><w:abstractNumId w:val="{of}"/>{overrides}</w:num>'


def num_pr(num_id=None, ilvl=None):
    values = (("ilvl", ilvl), ("numId", num_id))
    return (
        "<w:numPr>" + "".join(f'<w:{tag} w:val="{n}"/>' for tag, n in values if n is not None) + "</w:numPr>"
    )


def list_file(numbering, items, styles=""):
    """A file with a paragraph for each item: `2` is level 2 of list 1, and `3:0` is level 0 of list 3."""
    positions = (item.rpartition(":") for item in items.split())
    body = "".join(paragraph("Text", num_pr(num_id or 1, ilvl)) for num_id, _, ilvl in positions)
    return docx(body, numbering=numbering, styles=styles)


def numbering_of(data):
    package = Package.open(data)
    return Numbering.of(package, Styles.of(package))


def read_labels(data):
    """Each paragraph's text, with its label or `None`."""
    package, numbering = Package.open(data), numbering_of(data)
    counter = numbering.counter()
    for element in paragraphs(package.xml(package.main)):
        direct = (parse_int(child_value(element, f"pPr/numPr/{name}")) for name in ("numId", "ilvl"))
        position = numbering.list_position(child_value(element, "pPr/pStyle"), *direct)
        yield "".join(element.itertext(W + "t", with_tail=False)), position and counter.next(*position)


CLAUSES = abstract(
    level(0, "%1."), level(1, "%1.%2"), level(2, "(%3)", "lowerLetter"), level(3, "(%4)", "lowerRoman")
)
ARTICLES = level(0, "Article %1", "upperRoman", start=4)
CUSTOM_FORMAT = (
    '<w:lvl w:ilvl="0"><w:start w:val="1"/><mc:AlternateContent><mc:Choice Requires="w14">'
    '<w:numFmt w:val="custom" w:format="001, 002, 003, ..."/></mc:Choice>'
    '<mc:Fallback><w:numFmt w:val="decimal"/></mc:Fallback></mc:AlternateContent>'
    '<w:lvlText w:val="[%1]"/></w:lvl>'
)
LIST_STYLE = (
    f'<w:style w:type="numbering" w:styleId="Firm"><w:name w:val="Firm"/><w:pPr>{num_pr(1)}</w:pPr></w:style>'
)
LINKED = (
    abstract('<w:styleLink w:val="Firm"/>', level(0, "%1."))
    + abstract('<w:numStyleLink w:val="Firm"/>', number=2)
    + num(1)
    + num(2, of=2)
)


def level_with_restart(after):
    third = level(2, "(%3)", "lowerLetter", extra=f'<w:lvlRestart w:val="{after}"/>')
    return list_file(abstract(level(0, "%1"), level(1, "%1.%2"), third) + num(1), "0 1 2 1 2 0 1 2")


PRINTED = {
    "levels": (list_file(CLAUSES + num(1), "0 1 2 2 3 1 2 0 1"), "1.|1.1|(a)|(b)|(i)|1.2|(a)|2.|2.1"),
    "starts at five": (list_file(abstract(level(0, "%1.", start=5)) + num(1), "0 0"), "5.|6."),
    "no start": (
        list_file(abstract(level(0, "%1.")).replace('<w:start w:val="1"/>', "") + num(1), "0 0"),
        "0.|1.",
    ),
    "skipped levels": (list_file(CLAUSES + num(1), "1 0 2 1"), "1.1|2.|(a)|2.2"),
    "shared count": (list_file(CLAUSES + num(1) + num(2), "0 2:0 1 2:1 0"), "1.|2.|2.1|2.2|3."),
    "separate counts": (
        list_file(CLAUSES + abstract(level(0, "%1)"), number=2) + num(1) + num(2, of=2), "0 2:0 0"),
        "1.|1)|2.",
    ),
    "start override": (
        list_file(CLAUSES + num(1) + num(2, '<w:startOverride w:val="7"/>'), "0 2:0 1 2:0 0"),
        "1.|7.|7.1|8.|9.",
    ),
    "level override": (
        list_file(CLAUSES + num(1) + num(2, level(0, "Part %1", "upperLetter")), "0 2:0 0"),
        "1.|Part B|3.",
    ),
    "never restarts": (level_with_restart(0), "1|1.1|(a)|1.2|(b)|2|2.1|(c)"),
    "restarts after the top level": (level_with_restart(1), "1|1.1|(a)|1.2|(b)|2|2.1|(a)"),
    "mixed formats": (list_file(abstract(ARTICLES, level(1, "%1.%2")) + num(1), "0 1"), "Article IV|IV.1"),
    "legal": (
        list_file(
            abstract(ARTICLES, level(1, "Section %1.%2", "decimalZero", extra="<w:isLgl/>")) + num(1), "0 1"
        ),
        "Article IV|Section 4.01",
    ),
    "list style": (list_file(LINKED, "0 2:0 2:0", LIST_STYLE), "1.|2.|3."),
    "custom format": (list_file(abstract(CUSTOM_FORMAT) + num(1), "0 0"), "[001]|[002]"),
    "beyond z": (
        list_file(abstract(level(0, "(%1)", "lowerLetter", start=26)) + num(1), "0 0 0"),
        "(z)|(aa)|(bb)",
    ),
    "words": (
        list_file(abstract(level(0, "%1:", "ordinalText", start=20)) + num(1), "0 0"),
        "Twentieth:|Twenty-first:",
    ),
    "braces": (list_file(abstract(level(0, "{%1}")) + num(1), "0"), "{1}"),
}


@pytest.mark.parametrize(("data", "printed"), PRINTED.values(), ids=PRINTED)
def test_labels_are_as_word_prints_them(data, printed):
    assert "|".join(label.text for _, label in read_labels(data)) == printed


@pytest.mark.parametrize(
    ("levels", "items", "cited"),
    [
        (CLAUSES, "0 1 2 3 2 0 2", "1|1.1|1.1(a)|1.1(a)(i)|1.1(b)|2|2(a)"),
        (CLAUSES, "2 3", "(a)|(a)(i)"),
        (
            abstract(level(0, "%1."), level(1, "%2.", "lowerLetter"), level(2, "%3)")),
            "0 1 2",
            "1|1(a)|1(a)(1)",
        ),
        (abstract(level(0, "%1."), level(1, "%2.")), "0 1", "1|1.1"),
        (abstract(ARTICLES, level(1, "Section %2.")), "0 1", "Article IV|Article IV, Section 1"),
        (
            abstract(level(0, "Schedule %1 –"), level(1, "%2"), level(2, "%2.%3")),
            "0 1 2",
            "Schedule 1|Schedule 1, 1|Schedule 1, 1.1",
        ),
        (abstract(level(0, "%1"), level(1, "", "none"), level(2, "(%3)", "lowerLetter")), "0 1 2", "1||1(a)"),
    ],
    ids=["clauses", "no parent", "bare letters", "bare digits", "articles", "schedule", "unlabelled level"],
)
def test_full_labels_are_as_a_lawyer_cites_them(levels, items, cited):
    assert "|".join(label.full for _, label in read_labels(list_file(levels + num(1), items))) == cited


def test_a_bullet_has_no_citation():
    data = list_file(abstract(level(0, "%1"), level(1, "\uf0b7", "bullet")) + num(1), "0 1")
    assert [label for _, label in read_labels(data)] == [Label("1", "1", False), Label("•", "", True)]
    assert [numbering_of(data).definition(1, ilvl).format == "bullet" for ilvl in (0, 1)] == [False, True]


@pytest.mark.parametrize(
    ("style_id", "num_id", "ilvl", "position"),
    [
        (None, None, None, None),
        (None, 1, None, (1, 0)),
        (None, None, 1, None),
        ("Stated", None, None, (1, 1)),
        ("Stated", None, 0, (1, 0)),
        ("Stated", 2, None, (2, 1)),
        ("Stated", 0, None, None),
        ("Linked", None, None, (1, 2)),
        ("Derived", None, None, (1, 2)),
        (None, 1, 8, None),
        (None, 3, 0, None),
        (None, 99, 0, None),
    ],
)
def test_a_paragraphs_own_numbering_overrides_its_styles(style_id, num_id, ilvl, position):
    styles = (
        f'<w:style w:styleId="Stated"><w:pPr>{num_pr(1, 1)}</w:pPr></w:style>'
        f'<w:style w:styleId="Linked"><w:pPr>{num_pr(1)}</w:pPr></w:style>'
        '<w:style w:styleId="Derived"><w:basedOn w:val="Linked"/></w:style>'
    )
    levels = abstract(level(0, "%1"), level(1, "%2"), level(2, "%3", extra='<w:pStyle w:val="Linked"/>'))
    data = docx("<w:p/>", styles=styles, numbering=levels + num(1) + num(2) + num(3, of=9))
    assert numbering_of(data).list_position(style_id, num_id, ilvl) == position


def test_a_list_style_is_found_without_the_styles_part():
    assert [label.text for _, label in read_labels(list_file(LINKED, "2:0"))] == ["1."]


def test_the_sample_agreements_cross_references_lead_to_clauses():
    clauses = list(read_labels(agreement()))
    cited = {number for text, _ in clauses for number in re.findall(r"clauses? (\d+(?:\.\d+)?)", text)}
    assert len(cited) >= 5
    assert cited <= {label.full for _, label in clauses if label}


@needs_corpus
def test_the_liability_caps_of_a_real_contract_are_clause_8_1():
    clauses = read_labels((CORPUS / "contracts/common-paper-cloud-service-agreement.docx").read_bytes())
    assert [label.full for text, label in clauses if label and text.startswith("Liability Caps")] == ["8.1"]


def test_counting_a_long_document_is_quick():
    counter = numbering_of(list_file(CLAUSES + num(1), "")).counter()
    started = time.process_time()
    labels = [counter.next(1, ilvl) for ilvl in (0, 1, 2, 2, 3) * 4000]
    assert time.process_time() - started < 0.5
    assert labels[-1].full == "4000.1(b)(i)"


# Where LibreOffice 7.4 departs from Word and ECMA-376: our label, and its own.
LIBREOFFICE_DIFFERS = {
    # It ignores w:isLgl, which turns every level's number into digits.
    "legal": {("Section 4.01", "Section IV.01")},
    # It ignores w:lvlRestart.
    "never restarts": {("(b)", "(a)"), ("(c)", "(a)")},
    "restarts after the top level": {("(b)", "(a)")},
}


@libreoffice.needs_libreoffice
def test_libreoffice_prints_the_same_labels(tmp_path):
    files = {name: data for name, (data, _) in PRINTED.items()} | {"sample": agreement()}

    differences = {}
    for name, theirs in printed_labels(files, tmp_path).items():
        ours = [label.text if label else "" for _, label in read_labels(files[name])]
        unequal = {(our, their) for our, their in zip(ours, theirs, strict=True) if our != their}
        if unexpected := unequal - LIBREOFFICE_DIFFERS.get(name, set()):
            differences[name] = unexpected
    assert differences == {}
