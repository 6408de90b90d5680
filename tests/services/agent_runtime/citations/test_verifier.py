import json
import re
import time
from random import Random

import pytest

from chambers_core.passages import AuthorKind, Passage, PassageSpan, SpanState, marker, markup, sliced
from chambers_docedit.engine.model.document import EditableDocument
from chambers_docedit.engine.views.pages import ReadOptions, render_page
from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.context import Reading, Readings
from chambers_vfs.results import Page
from chambers_word.word_file import WordFile
from tests.support.fuzzing import mutate, seeds
from tests.support.manual import examples, read_page
from tests.support.word_files import docx, run
from tests.support.word_markup import (
    PICTURE,
    decimal_list,
    list_property,
    list_using,
    p,
    revision,
    row,
    table,
    tag,
)

FILE, DOCUMENT, NOTE = "files://m/f", "documents://m/d", "notes://m/n"


def pages(*texts):
    numbered = (Passage((PassageSpan(text),), f"p{n}", continues=True) for n, text in enumerate(texts, 1))
    return Page.of([Passage((marker('{"description": "An agent\'s summary"}'),)), *numbered])


def record(*authorship):
    texts = ('The "final" offer, Zoë', "She **will** settle, ~~at once~~, {--in cash--}.")
    return Page.of([Passage((PassageSpan(text, SpanState.LIVE, *authorship),)) for text in texts])


def replaced(old, new, by):
    return revision("del", run(old), by=by) + revision("ins", run(new), by=by)


def on(number, text):
    end = tag("commentRangeEnd", id=number) + tag("r", tag("commentReference", id=number))
    return tag("commentRangeStart", id=number) + run(text) + end


COMMENTS = [
    ("Lawrence", "The market rate is lower."),
    ("Sam Reed", "We cannot move on this."),
    ("Alice", "[Internal] Ask the client."),
    ("Lawrence", "[Internal] They would take less."),
    ("Sam Reed", "Not negotiable."),
]
CONTRACT = docx(
    p(
        "The ",
        run("Customer", "<w:b/>"),
        " shall ",
        on(0, "pay"),
        " within ",
        replaced("14", "45", "Lawrence"),
        " days after ",
        run("each", '<w:u w:val="single"/>'),
        on(1, " "),
        on(2, "in"),
        on(3, "voice."),
        style=list_property(0),
    )
    + p(
        "The Supplier may raise prices ",
        replaced("once", "twice", "Lawrence Smith"),
        on(4, " a year."),
        style=list_property(0),
    )
    + p(
        "It shall ",
        revision("del", run("not "), by="Lawrence"),
        "be liable, ",
        run("in any event,", "<w:strike/>"),
        " for 2 * 3 {--units--}.",
    )
    + p(
        "The fee is $320",
        run("1", '<w:vertAlign w:val="superscript"/>'),
        run(" at most", "<w:vanish/>"),
        " net.",
    )
    + p("Signed ", PICTURE, " today.")
    + p("The cap ", run("is lifted", tag("rPrChange", tag("rPr", "<w:strike/>"), id=9, author="Lawrence")))
    + table(row("Deposit", "£500"), row("Break fee", "£900", properties=revision("del", by="Sam Reed")))
    + p(
        "They ",
        revision("ins", revision("del", run("admit it"), by="MCP client (Al)"), by="Lawrence"),
        " now.",
    )
    + p("Fees are ", revision("del", run("waived", "<w:vanish/>"), by="Lawrence"), " due.")
    + p("Rent is ", revision("ins", revision("del", run("never "), by="Sam Reed"), by="Lawrence"), "payable.")
    + p(
        "A long clause ", revision("ins", run("with a proposal in the middle"), by="Lawrence"), " and so on."
    ),
    numbering=decimal_list(1, "4.%1") + list_using(1),
    comments="".join(tag("comment", p(text), id=n, author=by) for n, (by, text) in enumerate(COMMENTS)),
)


def view(name, start=0, end=10**6, **options):
    file = WordFile(CONTRACT)
    document = EditableDocument(file.stories, file.definitions, file.comments)
    passages = render_page(document, ReadOptions(view=name), "4", "", **options).passages
    return Page.of(list(sliced(passages, start, end)))


PAGES = pages(
    "The Tenant’s “Permitted\u00a0Use” is an ofﬁce. It is unlawful to sub-\n"
    "let. The licence is non-exclusive, and the Tenant can't assign. The area is 10² m.\n\n"
    "[p9]\nThe rent is £1,000,000, with interest at 2.5% after",
    "130 days. 賃料は毎月支払う。",
)
MAP, MARKDOWN = view("map"), view("markdown")
B1, B2 = (each.anchor for each in MAP.passages[:2])
MIDDLE = MARKDOWN.text.index("in the middle")
RECORD = record("Alice")
LINKED = pages("See the [portal](https://a.test/b) for terms.")
_LINK = markup("["), PassageSpan("portal"), markup("](https://a.test/b)")
LINK_AS_MARKUP = Page.of([Passage((PassageSpan("See the "), *_LINK, PassageSpan(" for terms.")))])


def text_only(**facts):
    return Page(text=json.dumps(facts) + "\n\nShe **will** settle, ~~at once~~, {--in cash--}.")


TEXT_ONLY = text_only(title='The "final" offer', author="Lawrence Smith")


def verified(path, page, anchor, quote, *, cited=None, created=()):
    page = Page.from_proto(page.to_proto())
    readings = Readings()
    readings.add(Reading(path, page.text, page.passages))
    verifier = CitationVerifier(readings, created, {"Lawrence", "MCP client"})
    return verifier.find(ParsedCitation(cited or path, anchor, quote)) is not None


def in_both_views(*cases):
    return [(DOCUMENT, page, *case) for case in cases for page in (MAP, MARKDOWN)]


def short_id(value):
    return value[:30] if isinstance(value, str) else ""


@pytest.mark.parametrize(
    ("path", "page", "anchor", "quote"),
    [
        (FILE, PAGES, "p1", 'Tenant\'s "Permitted Use" is an office'),
        (FILE, PAGES, "1", "“it is unlawful to sublet…”"),
        (FILE, PAGES, "", "unlawful to sub-let"),
        (FILE, PAGES, "p1", "at 2.5% after 130 days"),
        (FILE, PAGES, "", "The licence[^footnote-2] is"),
        (FILE, pages("It binds them²."), "", "It binds them"),
        (FILE, PAGES, "p2", "毎月"),
        *in_both_views(
            (B1, "4.1 The Customer shall pay within"),
            (B1, "We cannot move on this"),
            (B1, "Ask the client"),
            (B2, "raise prices twice a year"),
            ("", "The Customer shall pay"),
            ("", "The **Customer** shall pay"),
            ("", "days after each invoice."),
            ("", "days after <u>each</u> invoice."),
            ("", "Not negotiable"),
            ("", "for 2 * 3 {--units--}"),
            ("", r"for 2 \* 3"),
            ("", "The fee is $320"),
            ("", "is $320<sup>1</sup>"),
            ("", "Deposit"),
        ),
        (DOCUMENT, MARKDOWN, "", "Deposit | £500"),
        *in_both_views(("4.1", "The Customer"), ("4.", "The Supplier"), ("", "A long clause and so on")),
        *in_both_views(("", "Rent is payable")),
        *((DOCUMENT, MARKDOWN, "", each) for each in ("within 14 days", "shall not be liable")),
        (FILE, pages("He wrote:\n> We will not\n> > go above £40.\nFine."), "", "We will not go above £40"),
        *((NOTE, LINKED, "", each) for each in ("the portal for", "the [portal](https://a.test/b) for")),
        (FILE, LINK_AS_MARKUP, "", "the [portal](https://a.test/b) for"),
        (NOTE, RECORD, "", 'The "final" offer, Zoë'),
        (NOTE, RECORD, "", r"The \"final\" offer"),
        (NOTE, RECORD, "", "She will settle"),
        (NOTE, record("Lawrence", AuthorKind.PERSON), "", "She will settle"),
        (NOTE, TEXT_ONLY, "", 'The "final" offer'),
        (NOTE, TEXT_ONLY, "", "She will settle"),
    ],
    ids=short_id,
)
def test_a_true_quote_is_verified_under_its_own_path_and_anchor(path, page, anchor, quote):
    assert verified(path, page, anchor, quote)
    assert not verified(path, page, anchor, quote, cited=f"{path}2")
    assert not verified(path, page, "p7", quote)
    assert not verified(path, page, anchor, quote, created=[path])


@pytest.mark.parametrize(
    ("path", "page", "anchor", "quote"),
    [
        *((FILE, PAGES, "", each) for each in ("", " ", ",", "…", "the rent is free", "An agent's summary")),
        # Cut short, so that they say something else.
        *((FILE, PAGES, "", each) for each in ("lawful to", "is £1,000", "5%", "30 days", "exclusive")),
        *((FILE, PAGES, "", each) for each in ("the Tenant can", "The licence is … exclusive", "is 102 m")),
        *((FILE, PAGES, "", each) for each in ("the tenant's", "The area is 10")),
        *((FILE, pages("A 50 m² shop, 9km² site."), "", each) for each in ("A 50 m", "9km")),
        *in_both_views(("4.1", "The Supplier"), ("4.10", "The Customer"), (".", "Deposit")),
        *in_both_views(*(("", each) for each in ("admit it", "They now", "waived", "never"))),
        (DOCUMENT, MAP, "", "within 14 days"),
        (DOCUMENT, view("markdown", by_agent=True), "", "14"),
        (FILE, pages("The rate is\n> 5% a year."), "", "The rate is 5% a year"),
        (FILE, pages("I agree\n> to pay\n> it all."), "", "I agree to pay"),
        (FILE, LINK_AS_MARKUP, "", "the [portal](https://other.test) for"),
        (FILE, PAGES, "", "It is [^not at all] unlawful"),
        (FILE, PAGES, "p2", "The rent is"),
        (FILE, PAGES, "p1", "130 days"),
        (FILE, PAGES, "p9", "The rent is"),
        *in_both_views((B2, "The Customer shall pay"), ("", "$3201"), ("", "Signed today")),
        # Deleted, struck through or hidden.
        *in_both_views(
            *(("", each) for each in ("once", "in any event", "liable, for", "at most", "Break fee"))
        ),
        *((NOTE, each, "", quote) for each in (RECORD, TEXT_ONLY) for quote in ("at once", "in cash")),
        *((DOCUMENT, Page(text=each.text), "", "45") for each in (MAP, MARKDOWN)),
        # The agent's own words.
        *in_both_views(*(("", each) for each in ("45", "shall be liable", "is lifted", "a proposal"))),
        *in_both_views(*((B1, each) for each in ("within days", "market rate is lower", "would take less"))),
        (DOCUMENT, view("markdown", 0, MIDDLE), "", "with a proposal"),
        (DOCUMENT, view("markdown", MIDDLE), "", "in the middle"),
        (DOCUMENT, view("map", 0, MAP.text.index("\n  ")), B1, "within 45 days"),
        (DOCUMENT, view("outline"), B1, "The Customer shall pay"),
        *(
            (DOCUMENT, view(each, by_agent=True), "", "The Customer shall pay")
            for each in ("map", "markdown")
        ),
        *(
            (NOTE, record(by), "", "She will settle")
            for by in ("Lawrence", "Alice; Lawrence", "MCP client (Al)")
        ),
        (NOTE, record("A retired agent", AuthorKind.AGENT), "", "She will settle"),
        (NOTE, text_only(author="Lawrence"), "", "She will settle"),
        (NOTE, text_only(author="Alice", history=[{"editor": "MCP client (Al)"}]), "", "She will settle"),
        ("artifacts://m/a", PAGES, "p1", "The licence"),
        # The view's own words, and words that are next to each other only in the view.
        *in_both_views(
            *(
                ("", each)
                for each in ("content_version_id", "invoice. 4.2 The Supplier", "by Lawrence Smith")
            ),
            *(("", each) for each in ("a year. Not negotiable", "on this. Ask the client", "picture")),
        ),
        (DOCUMENT, MAP, "", MAP.text.splitlines()[3].split(" | ")[3]),
        (NOTE, Page(text="She will settle.", passages=[]), "", "She will settle"),
    ],
    ids=short_id,
)
def test_anything_else_is_not(path, page, anchor, quote):
    assert not verified(path, page, anchor, quote)


@pytest.mark.parametrize(
    ("text", "whole", "cut"),
    [
        (
            "It is twenty-one (21) days",
            "twenty-one (21)",
            ["one (21) days", "is twenty", "is twenty-", "-one"],
        ),
        ("It is twenty-\none (21) days", "is twenty-one", ["one (21) days", "is twenty"]),
        ("The Tenant—who pays—agrees", "who pays", ["ho pays"]),
        ("Allow 10–20 days", "10-20 days", ["Allow 10", "20 days"]),
        ("Pay .5% a month", ".5% a month", ["5% a month"]),
        ("See No.5 and pay", "5 and pay", []),
        ("It is −500 pounds", "-500 pounds", ["500 pounds"]),
        ("It is -£500 or <5%", "-£500", ["£500", "500", "5%"]),
        ("Items:\n- 500 bolts", "500 bolts", []),
        ("Rent is 1\u202f000 000 a year", "1 000 000", ["is 1 000", "is 1", "000 a year", "000 000"]),
        ("Rent is 1 250\n000 a year", "1 250 000", ["1 250"]),
        ("In 2019 300 came", "300 came", []),
        ("Lot 2\n300 bolts", "300 bolts", []),
        ("Pay CHF 1'000 or £5 million", "£5 million", ["CHF 1", "or £5"]),
        ("Pay 1 1/2 times", "1 1/2 times", ["Pay 1", "1/2 times"]),
        ("It is 5² or x³ or 10⁻⁶", "5² or x³", ["is 5", "or x", "or 10", "52"]),
        ("Pay $32¹ in 2019² to them³", "Pay $32", ["$321"]),
        ("Pay $32¹ in 2019² to them³", "in 2019", ["20192"]),
    ],
    ids=short_id,
)
def test_a_quote_may_not_cut_a_compound_or_a_number(text, whole, cut):
    assert verified(FILE, pages(text), "", whole)
    assert [quote for quote in cut if verified(FILE, pages(text), "", quote)] == []


@pytest.mark.parametrize("name", ["map", "markdown"])
def test_a_notes_name_is_an_anchor(name):
    reference = tag("r", tag("footnoteReference", id=1))
    file = WordFile(docx(p("A deposit", reference), footnotes=tag("footnote", p("Held in escrow"), id=1)))
    document = EditableDocument(file.stories, file.definitions, file.comments)
    page = Page.of(render_page(document, ReadOptions(view=name), "4", "").passages)
    assert verified(DOCUMENT, page, "footnote-1", "Held in escrow")
    assert not verified(DOCUMENT, page, "footnote-1", "A deposit")


def test_a_quote_with_one_word_changed_added_or_dropped_is_never_verified():
    for seed in seeds(300):
        random = Random(seed)
        words = [f"{random.choice(['fee', 'Zoë', '£', 'it’s'])}{number}" for number in range(40)]
        text = pages("".join(each + random.choice([" ", "\n", "\u00a0", "  "]) for each in words))
        quote = words[(start := random.randrange(30)) : start + random.randint(3, 9)]
        assert verified(FILE, text, "p1", " ".join(quote)), seed
        at = random.randrange(1, len(quote) - 1)
        quote[at : at + 1] = random.choice([[], ["not", quote[at]], [quote[at][:-1]], ["…"]])
        assert not verified(FILE, text, "p1", " ".join(quote)), seed


def test_many_matches_under_other_anchors_take_linear_time():
    page, started = pages(*["a a a a"] * 20_000, "a b"), time.process_time()
    assert verified(FILE, page, "p20001", "a")
    assert time.process_time() - started < 10  # Walking the passages for each match takes minutes.


def test_a_long_run_of_accents_takes_linear_time():
    page, started = pages("\u0301\u0323" * 200_000 + " Zoe\u0308"), time.process_time()
    assert verified(FILE, page, "p1", "Zoë")
    assert time.process_time() - started < 10  # Normalising it in one piece takes over a minute.


def test_a_damaged_reading_raises_nothing_and_verifies_no_invention():
    for seed in seeds(1500):
        random = Random(seed)
        path, page = random.choice([(FILE, PAGES), (DOCUMENT, MAP), (DOCUMENT, MARKDOWN), (NOTE, RECORD)])
        damaged = Page(text=mutate(page.text.encode(), random).decode(errors="replace"))
        assert not verified(path, damaged, "", "the Landlord shall pay"), seed


def test_the_manuals_citations():
    [page] = examples("citations.md", "text")
    rows = re.findall(r"^\| (p\d) \| (.*) \| (yes|no):", read_page("citations.md"), re.MULTILINE)
    assert rows
    for anchor, quote, said in rows:
        assert verified(FILE, pages("Lease", page), anchor, quote) == (said == "yes"), quote


@pytest.mark.parametrize("name", ["map", "markdown"])
def test_a_power_that_an_agent_proposes_to_lower_still_counts(name):
    lowered = tag("rPrChange", tag("rPr", tag("vertAlign", val="superscript")), id=9, author="Lawrence")
    file = WordFile(docx(p("The cap is 10", run("6", lowered), " units.")))
    document = EditableDocument(file.stories, file.definitions, file.comments)
    page = Page.of(list(render_page(document, ReadOptions(view=name), "4", "").passages))
    quotes = ("is 10", "10 units", "106 units", "10⁶ units")
    assert [each for each in quotes if verified(DOCUMENT, page, "", each)] == ["10⁶ units"]


def test_a_quote_that_needs_text_from_a_scan_verifies_and_says_so():
    scanned = PassageSpan("the rent is due monthly", SpanState.RECOGNISED)
    page = Page.from_proto(Page.of([Passage((PassageSpan("Exhibit A says "), scanned), "p1")]).to_proto())
    readings = Readings()
    readings.add(Reading(FILE, page.text, page.passages))
    verifier = CitationVerifier(readings, (), ())
    citations = [
        ParsedCitation(FILE, "p1", each) for each in ("Exhibit A", "says the rent", "due", "due weekly")
    ]
    found = [(bool(match), bool(match and match.recognised)) for match in map(verifier.find, citations)]
    assert found == [(True, False), (True, True), (True, True), (False, False)]


RAISED = tag("vertAlign", val="superscript")


@pytest.mark.parametrize("name", ["map", "markdown"])
@pytest.mark.parametrize(
    "six",
    [
        revision("del", run("6", RAISED), by="Lawrence"),
        revision("del", run("6"), by="Lawrence"),
        run("6", RAISED + tag("rPrChange", tag("rPr"), id=9, author="Lawrence")),
    ],
    ids=["power deleted", "digit deleted", "digit raised"],
)
def test_an_agents_change_to_part_of_a_number_does_not_shorten_it(name, six):
    file = WordFile(docx(p("The cap is 10", six, " units.")))
    document = EditableDocument(file.stories, file.definitions, file.comments)
    page = Page.of(list(render_page(document, ReadOptions(view=name), "4", "").passages))
    quotes = ("The cap is", "is 10", "10 units", "units.")
    assert [each for each in quotes if verified(DOCUMENT, page, "", each)] == ["The cap is", "units."]


def test_text_that_may_be_hidden_is_read_and_does_not_verify():
    spans = (PassageSpan("Rent is "), PassageSpan("waived", SpanState.UNCERTAIN))
    page = Page.from_proto(Page.of([Passage(spans)]).to_proto())
    assert page.text == "Rent is waived"
    assert [verified(FILE, page, "", each) for each in ("Rent is", "waived")] == [True, False]
