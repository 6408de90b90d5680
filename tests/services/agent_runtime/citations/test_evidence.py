import json
import re
from random import Random

import pytest

from chambers_runtime.citations.parser import ParsedCitation
from chambers_runtime.citations.verifier import CitationVerifier
from chambers_runtime.framework.readings import Reading, Readings
from tests.support.fuzzing import mutated, seeds
from tests.support.manual import DOCS, examples

FILE, DOCUMENT, NOTE = "files://m/f", "documents://m/d", "notes://m/n"
PAGES = """{"name": "lease.pdf", "description": "An agent's summary"}

[p1]
The Tenant’s “Permitted\u00a0Use” is an ofﬁce. It is unlawful to sub-
let. The licence is non-exclusive, and the Tenant can't assign. The area is 10² m.

[p9]
The rent is £1,000,000, with interest at 2.5% after

[p2] (This page is attached as an image.)
130 days. 賃料は毎月支払う。"""
MAP = """content_version_id: 4
id | type | label | hash | text
b1 | paragraph | 4.1 | 0123abcd | The Customer shall pay within 45 days of the invoice.
  suggestion s1 by Lawrence: replaces "14" with "45" (Longer is fairer.)
  comment 1 by Lawrence on "pay": The market rate is lower.
  comment 2 by Sam Reed on "invoice": We cannot move on this.
  internal comment 3 by Alice: Ask the client.
  internal comment 4 by Lawrence: They would take less.
b2 | paragraph | 4.2 | 0123abcd | The Supplier may raise prices twice a year.
  suggestion s2 by Lawrence Smith: replaces "once" with "twice"
b3 | paragraph |  | 0123abcd | The Supplier shall be liable.
  suggestion s3 by Lawrence: deletes "not "
"""
MARKDOWN = r"""content_version_id: 4

4.1 The **Customer** shall pay {--14--}{++45++}{>>s1 by Lawrence<<} days after <u>each</u> [bill](https://a.example).

4.2 Prices rise {--once--}{++twice++}{>>s2 by Sam Reed<<} a year.{>>comment 2 by Sam Reed: Not negotiable.<<}

It shall {--not --}{>>s3 by Lawrence<<}be liable, ~~in any event,~~ for 2 \* 3 \{--units--\}.

Cut off {++in the middle of a proposal"""
CUT = '\n[There is more. Read again with the same options and page_token "b1+90".]\n'
UNATTRIBUTED = "[This file has tracked changes. They are shown as if accepted.]"
RECORD = (
    json.dumps({"title": 'The "final" offer, Zoë', "author": "Alice"})
    + "\n\nShe **will** settle, ~~at once~~."
)


def verified(path, text, anchor, quote, *, cited=None, created=()):
    evidence = CitationVerifier(Readings([Reading(path, text)]), created, {"Lawrence"})
    return evidence.verify(ParsedCitation(cited or path, anchor, quote))


@pytest.mark.parametrize(
    ("path", "text", "anchor", "quote"),
    [
        (FILE, PAGES, "p1", 'Tenant\'s "Permitted Use" is an office'),
        (FILE, PAGES, "1", "“it is unlawful to sublet…”"),
        (FILE, PAGES, "", "unlawful to sub-let"),
        (FILE, PAGES, "p1", "at 2.5% after 130 days"),
        (FILE, PAGES, "p2", "毎月"),
        (DOCUMENT, MAP, "b1", "4.1 The Customer shall pay within"),
        (DOCUMENT, MAP, "b1", "We cannot move on this"),
        (DOCUMENT, MAP, "b1", "Ask the client"),
        (DOCUMENT, MAP, "b2", "raise prices twice a year"),
        (DOCUMENT, MARKDOWN, "", "The Customer shall pay"),
        (DOCUMENT, MARKDOWN, "", "The **Customer** shall pay"),
        (DOCUMENT, MARKDOWN, "", "days after each bill."),
        (DOCUMENT, MARKDOWN, "", "rise twice a year"),
        (DOCUMENT, MARKDOWN, "", "Not negotiable"),
        (DOCUMENT, MARKDOWN, "", "for 2 * 3 {--units--}"),
        (NOTE, RECORD, "", 'The "final" offer, Zoë'),
        (NOTE, RECORD, "", r"The \"final\" offer"),
        (NOTE, RECORD, "", "She will settle"),
    ],
    ids=lambda each: each[:30],
)
def test_a_true_quote_is_verified_under_its_own_path_and_anchor(path, text, anchor, quote):
    assert verified(path, text, anchor, quote)
    assert not verified(path, text, anchor, quote, cited=f"{path}2")
    assert not verified(path, text, "p7", quote)
    assert not verified(path, text, anchor, quote, created=[path])


@pytest.mark.parametrize(
    ("path", "text", "anchor", "quote"),
    [
        *((FILE, PAGES, "", each) for each in ("", " ", ",", "…", "the rent is free", "An agent's summary")),
        # Clipped, so that they say something else.
        *((FILE, PAGES, "", each) for each in ("lawful to", "is £1,000", "5%", "30 days", "exclusive")),
        *((FILE, PAGES, "", each) for each in ("the Tenant can", "The licence is … exclusive", "is 102 m")),
        (FILE, PAGES, "", "the tenant's"),
        (FILE, PAGES, "p2", "The rent is"),
        (FILE, PAGES, "p1", "130 days"),
        (FILE, PAGES, "p9", "The rent is"),
        (DOCUMENT, MAP, "b2", "The Customer shall pay"),
        # Struck out.
        *((DOCUMENT, each, "", "once") for each in (MAP, MARKDOWN)),
        (DOCUMENT, MARKDOWN, "", "in any event"),
        (NOTE, RECORD, "", "at once"),
        # The agent's own words.
        *((DOCUMENT, each, "", quote) for each in (MAP, MARKDOWN) for quote in ("45", "shall be liable")),
        *(
            (DOCUMENT, MAP, "b1", each)
            for each in ("within days", "Longer is fairer", "market rate is lower")
        ),
        (DOCUMENT, MAP, "b1", "would take less"),
        (DOCUMENT, MARKDOWN, "", "middle of a proposal"),
        (DOCUMENT, "content_version_id: 4\n\nits end++}{>>s1 by Lawrence<<} and so on", "", "its end"),
        (DOCUMENT, MAP.partition("\n  ")[0] + CUT, "b1", "within 45 days"),
        (FILE, f"[p1]\n{UNATTRIBUTED}\nPay within 45 days.", "p1", "within 45 days"),
        (DOCUMENT, MAP.replace("| text", "| text (outline)"), "b1", "within 45 days"),
        (NOTE, RECORD.replace("Alice", "Lawrence"), "", "She will settle"),
        (NOTE, RECORD.replace('"author"', '"editor": "Lawrence", "author"'), "", "She will settle"),
        ("artifacts://m/a", PAGES, "p1", "The licence"),
        # The view's own words, and words that only meet in the view.
        *((DOCUMENT, MAP, "", each) for each in ("0123abcd", "the invoice. 4.2 The Supplier")),
        (DOCUMENT, MARKDOWN, "", "s2 by Sam Reed"),
    ],
    ids=lambda each: each[:30],
)
def test_anything_else_is_not(path, text, anchor, quote):
    assert not verified(path, text, anchor, quote)


def test_a_quote_with_one_word_changed_added_or_dropped_is_never_verified():
    for seed in seeds(300):
        random = Random(seed)
        words = [f"{random.choice(['fee', 'Zoë', '£', 'it’s'])}{number}" for number in range(40)]
        text = "[p1]\n" + "".join(each + random.choice([" ", "\n", "\u00a0", "  "]) for each in words)
        quote = words[(start := random.randrange(30)) : start + random.randint(3, 9)]
        assert verified(FILE, text, "p1", " ".join(quote)), seed
        at = random.randrange(1, len(quote) - 1)
        quote[at : at + 1] = random.choice([[], ["not", quote[at]], [quote[at][:-1]], ["…"]])
        assert not verified(FILE, text, "p1", " ".join(quote)), seed


def test_a_damaged_reading_raises_nothing_and_verifies_no_invention():
    for seed in seeds(1500):
        random = Random(seed)
        path, text = random.choice([(FILE, PAGES), (DOCUMENT, MAP), (DOCUMENT, MARKDOWN), (NOTE, RECORD)])
        damaged = mutated(text.encode(), random).decode(errors="replace")
        assert not verified(path, damaged, "", "the Landlord shall pay"), seed


def test_the_manuals_citations():
    [page] = examples("shipped-agents.md", "text")
    rows = re.findall(
        r"^\| (p\d) \| (.*) \| (yes|no):", (DOCS / "shipped-agents.md").read_text(), re.MULTILINE
    )
    assert rows
    for anchor, quote, said in rows:
        assert verified(FILE, f"[p1]\nLease\n\n[p2]\n{page}", anchor, quote) == (said == "yes"), quote
