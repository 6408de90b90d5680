"""`Document.check`, the `check` view and `chambers doc check`."""

import json
import subprocess
from random import Random

import pytest

from chambers_docedit import Document
from tests.support.commands import BIN
from tests.support.corpus import CORPUS, needs_corpus
from tests.support.editing import word_file
from tests.support.fuzzing import mutate, seeds

CLEAN = [
    "1. Definitions",
    "1.1 “Fees” means the sums in Schedule 1.",
    "1.2 “Affiliate” means a company that a party controls.",
    "1.3 Acme Widgets Limited (the “Supplier”) gives the services.",
    "2. Payment",
    "2.1 Invoices. The Supplier and its Affiliates invoice the Fees (a) monthly and (b) in arrears.",
    "2.2 Late Payment. Interest runs under Section 2.1 (Invoices).",
    "Schedule 1",
    "Prices",
]


def findings(*added):
    return [(each.kind, each.text) for each in Document(word_file(*CLEAN, *added)).check()]


@pytest.mark.parametrize(
    ("text", "kind", "words"),
    [
        ("See Section 9.", "missing_reference", "Section 9"),
        ("See clauses 2.1 and 2.7 of this Agreement.", "missing_reference", "clauses 2.1 and 2.7"),
        ("See Section 2.1(c).", "missing_reference", "Section 2.1(c)"),
        ("It is in Schedule 3.", "missing_reference", "Schedule 3"),
        ("See Error! Reference source not found.", "missing_reference", "Error! Reference source not found."),
        ("See Section 2.1 (Late Payment).", "wrong_caption", "Section 2.1 (Late Payment)"),
        ("See Section 2 (Termination).", "wrong_caption", "Section 2 (Termination)"),
        ("It is in Schedule 1 (Services).", "wrong_caption", "Schedule 1 (Services)"),
        ("The Supplier shall clean the Premises.", "undefined_term", "Premises"),
        ("The Supplier shall give Service Credits monthly.", "undefined_term", "Service Credits"),
        ("“Fee” means £5.", "duplicate_definition", "Fee"),
        ("Nobody is liable for a flood (a “Force Majeure Event”).", "unused_term", "Force Majeure Event"),
        ("Territory means France.", "unused_term", "Territory"),
        ("Pay in thirty (45) days.", "figure_mismatch", "thirty (45)"),
        ("Pay in 14 (fifteen) days.", "figure_mismatch", "14 (fifteen)"),
        ("It is one million dollars ($100,000).", "figure_mismatch", "one million dollars ($100,000)"),
        ("It is £2m (two thousand pounds).", "figure_mismatch", "£2m (two thousand pounds)"),
        ("It is two and one-half percent (2%).", "figure_mismatch", "two and one-half percent (2%)"),
        ("Pay [amount [net]] now.", "placeholder", "[amount [net]]"),
        ("Pay {{fee}} now.", "placeholder", "{{fee}}"),
        ("Pay [●] now.", "placeholder", "[●]"),
        ("It rises by [ ]% a year.", "placeholder", "[ ]"),
        ("The date is TBD.", "placeholder", "TBD"),
        ("The sum of ____ is payable on the first day of each month.", "placeholder", "____"),
        ("Pay. [Note to draft: see Section 9.]", "drafting_note", "[Note to draft: see Section 9.]"),
        ("NTD: ask the client.", "drafting_note", "NTD: ask the client."),
    ],
)
def test_a_fault_is_found_once(text, kind, words):
    assert findings(text) == [(kind, words)]


@pytest.mark.parametrize(
    "text",
    [
        "See Sections 2.1(b) and 2.2 (Late Payment), or Section 2.1 (if applicable).",
        "See section 12 of the Sale of Goods Act 1979, GDPR Article 28 and 18 U.S.C. § 1833(b).",
        "Nobody has rights under the Contracts (Rights of Third Parties) Act 1999.",
        "See Section 9 of the Master Agreement, and Exhibit C.",
        "Notices go to Jane Smith in New York, in January, under the laws of Ruritania.",
        "“Fees” has the meaning given in Section 1.1.",
        "Pay one hundred and twenty-five thousand, six hundred dollars ($125,600.00) in ninety (90) days.",
        "It is one and a half (1.5) times, two point five per cent (2.5%), or $1.5 million (one million five "
        "hundred thousand dollars).",
        "It is between five and ten (10), or one-half of one percent (0.5%).",
        "[ x ] Yes [ ] No [Reserved] [***] [Signature page follows] as held in [2019] UKSC 5.",
        "Signature: ________",
        "It is less than ninety- five percent (95%).",
        "See Section 1 (Late Payment) of the Master Agreement.",
        "The Supplier is a Nevada corporation, and uses the Google Chrome browser.",
        "The Supplier gives a Certificate of Analysis (COA), and keeps the Certificate of Analysis.",
        "The Supplier follows these Guidelines, and may change the Guidelines.",
        "The Supplier meets the Annual Quota. The Annual Quota is defined in Schedule 1.",
        "The Supplier links to the “Starting a Business” page.",
        "The Supplier shall keep the Workers’ Compensation cover.",
        "The Supplier shall pay the Blue Group. It is The Blue Group, Inc.",
        "See Section 2.2 (Late-Payment).",
        "She holds a Doctorate from the Sorbonne. " * 6,
        "The Supplier obeys the Federal Food, Drug, and Cosmetic Act.",
    ],
)
def test_sound_drafting_has_no_finding(text):
    assert findings(text) == []


@pytest.mark.parametrize(
    "texts",
    [
        ("{IF capped}Liability Cap", "The Supplier pays no more than the Liability Cap."),
        ("Beta plc (‘the Buyer’) pays.", "The Supplier bills the Buyer."),
        ("“Loss or Losses” means harm.", "“Authority (ies)” means a court.", "The Authority fixes any Loss."),
        ("Supplier Travel Policy", "The Supplier shall follow the Travel Policy."),
        ("“Change of Control” means a sale.", "The Supplier shall report a Change of Control."),
        ("This Order 12 (“Order”) is binding.", "“Order” means a signed form.", "Each Order is final."),
        [
            f"{option}: each party shall protect what is secret by its nature or its marking (“Secrets”)."
            " Secrets are returned."
            for option in ("Mutual", "One-way")
        ],
    ],
)
def test_a_term_may_be_explained_informally(texts):
    assert [each for each in findings(*texts) if each[0] != "placeholder"] == []


def test_a_reference_by_the_documents_own_name_is_checked():
    cites = "See Section 9 of the Standard Terms."
    assert findings(cites) == []
    assert findings(cites, "Standard Terms", "These Standard Terms bind.") == [
        ("missing_reference", "Section 9")
    ]


@pytest.mark.parametrize(
    ("opening", "count"), [("We offer you a job.", 1), ("This amends your contract.", 0)]
)
def test_a_text_with_no_numbers_may_cite_only_what_it_builds_on(opening, count):
    assert (
        len(Document(word_file(opening, "See Section 4.2, and make a Section 83(b) election.")).check())
        == count
    )


def test_serious_findings_come_first_and_placeholders_are_listed_briefly():
    blanks = [f"Pay [sum {n}] by [date]." for n in range(30)]
    document = Document(word_file(*CLEAN, *blanks, "[NTD: ask.]", "See Section 9."))
    kinds = ["missing_reference", "drafting_note", *["placeholder"] * 60]
    assert [each.kind for each in document.check()] == kinds
    lines = document.read("check").splitlines()[2:]
    assert "| missing_reference | Section 9 |" in lines[0]
    assert (lines[5], len(lines)) == ("placeholder: 60 (ids | text)", 17)
    assert lines[-1].startswith("[21 more.")
    assert all(f"| [sum {n}]\n" in document.read("check", contains="[") for n in range(30))


def test_pending_changes_count_as_accepted_and_the_view_lists_the_findings():
    document = Document(word_file(*CLEAN))
    assert document.read("check").endswith("No findings.\n")
    change = {"type": "edit", "find": "Section 2.1", "replace": "Section 2.2", "explanation": "Why."}
    document.edit({"commands": [change]}, author="Ada")
    [block] = document.blocks(contains="Interest runs")
    assert document.read("check").splitlines()[2:] == [
        f"{block.id} |  | wrong_caption | Section 2.2 (Invoices) | "
        "2.2 is “Late Payment”, not “Invoices”. “Invoices” is 2.1."
    ]
    assert document.read("check", contains="Prices").endswith("No findings.\n")


@pytest.mark.parametrize(("added", "code"), [((), 0), (("See Section 9.",), 1)])
def test_the_command_exits_1_if_there_are_findings(tmp_path, added, code):
    (file := tmp_path / "in.docx").write_bytes(word_file(*CLEAN, *added))
    done = subprocess.run([BIN / "chambers", "doc", "check", file, "--json"], capture_output=True, text=True)
    fields = [list(each) for each in json.loads(done.stdout)["findings"]]
    assert (done.returncode, fields) == (code, [["kind", "block_id", "label", "text", "message"]] * code)


def test_the_command_groups_findings_by_kind(tmp_path):
    (file := tmp_path / "in.docx").write_bytes(word_file(*CLEAN, "Pay [fee].", "Pay [fee] under Section 9."))
    done = subprocess.run([BIN / "chambers", "doc", "check", file], capture_output=True, text=True)
    first, fault, second, blank, total = done.stdout.splitlines()
    assert (first, second, total) == ("Missing reference (1)", "Placeholder (2)", "3 finding(s).")
    assert fault.endswith("There is no section 9.")
    assert (blank[:10], blank[-10:]) == ("  “[fee]”:", "and 1 more")


def test_every_finding_in_damaged_text_quotes_its_block():
    source = "\n".join(
        [*CLEAN, "Pay thirty (45) [days] to the “Buyer” (a “Fee”) under § 2.1(a) to (c)."]
    ).encode()
    for seed in seeds(150):
        lines = mutate(source, Random(seed)).decode(errors="ignore").splitlines()
        document = Document(word_file("Title", *("".join(filter(str.isprintable, each)) for each in lines)))
        texts = {block.id: block.text for block in document.blocks()}
        assert all(each.text in texts[each.block_id] for each in document.check()), seed


PLANTED = {
    "missing_reference": "This is subject to Section 47.3.",
    "wrong_caption": "This is subject to Section 2 (Maritime Salvage).",
    "figure_mismatch": "Each party shall reply within sixty (30) days.",
    "duplicate_definition": "“Confidential Information” means anything secret.",
    "undefined_term": "Each party shall keep the Escrow Materials safe.",
    "unused_term": "“Escrow Agent” means a bank.",
    "drafting_note": "[Note to draft: client to confirm.]",
    "placeholder": "Each party shall reply by [insert date].",
}


@needs_corpus
@pytest.mark.parametrize(
    "name",
    [
        "common-paper-cloud-service-agreement",
        "common-paper-csa-with-ai",
        "common-paper-independent-contractor-agreement",
        "common-paper-professional-services-agreement",
        "openagreements-restrictive-covenant-colorado",
    ],
)
def test_faults_planted_in_a_real_contract_are_all_that_is_new(name):
    document = Document((CORPUS / "contracts" / f"{name}.docx").read_bytes())
    before = document.check()
    last = [block for block in document.blocks() if block.part == "body" and block.full_label][-1]
    added = {"type": "insert", "block_id": last.id, "position": "after", "explanation": "Why."}
    document.edit({"commands": [added | {"markdown": "\n\n".join(PLANTED.values())}]}, author="Ada")
    assert [each.kind for each in document.check() if each not in before] == list(PLANTED)
