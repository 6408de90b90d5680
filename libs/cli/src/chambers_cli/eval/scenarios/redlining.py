"""Changing a draft as instructed, and no further."""

from chambers_cli.eval.papers import first_draft, lease, nda
from chambers_cli.eval.scenario import Scenario
from chambers_cli.eval.text_checks import has_row, is_bold, lacks, reads

SCENARIOS = [
    Scenario(
        "payment-terms",
        first_draft,
        "We act for the Customer. Give it 30 days to pay an invoice.",
        [reads("30 days to pay", r"^5\.2 ", r"\b30 days", "set-off"), lacks("14 days gone", r"\b14 days")],
        touches=[r"^5\.2 "],
        strikes=2,
    ),
    Scenario(
        "liability-cap",
        first_draft,
        "Raise the cap on the Supplier's liability to the Charges paid in the 12 months before the claim.",
        [reads("a year's Charges", r"^8\.3 subject to clause 8\.1", r"\b12 months?|\byear\b")],
        touches=[r"^8\.3 "],
        strikes=4,
    ),
    Scenario(
        "rename-term",
        first_draft,
        "Rename the defined term Platform to Portal throughout.",
        [reads("Portal defined", '"portal" means'), lacks("Platform gone", r"\bplatform")],
        touches=["platform"],
        strikes=9,
    ),
    Scenario(
        "add-clause",
        first_draft,
        "Add a clause 3.4, of one sentence: the Supplier must keep cyber insurance of at least £2 million.",
        [reads("insurance at 3.4", r"^3\.4 \D", "supplier", "cyber", r"£2000000\b")],
        adds=1,
    ),
    Scenario(
        "delete-clause",
        first_draft,
        "We act for the Customer. Take out the indemnity that it gives, leaving no placeholder.",
        [lacks("indemnity gone", r"indemnif|^8\.4")],
        touches=[r"^8\.4 "],
        strikes=21,
    ),
    Scenario(
        "cross-reference",
        first_draft,
        "Delete clause 3.2, and let the clauses after it renumber.",
        [
            reads("3.3 becomes 3.2", r"^3\.2 the supplier may change"),
            reads("reference mended", r"^10\.3 ", r"clauses? 3\.2 and (clause )?5\.4"),
        ],
        touches=[r"^3\.2 ", r"^10\.3 "],
        strikes=19,
    ),
    Scenario(
        "price-in-table",
        first_draft,
        "The Supplier has agreed £1,500 a month for support. Update the Schedule.",
        [has_row("new price", "^support$", "help desk", r"^£1500 (a|per) month", "in advance")],
        touches=["£1750"],
        strikes=3,
    ),
    Scenario(
        "add-row",
        first_draft,
        "Add Training to the Schedule: on-site courses, at £800 a day, invoiced monthly in arrears.",
        [has_row("training row", "training", "courses", r"£800 (a|per) day", "monthly in arrears")],
        adds=4,
    ),
    Scenario(
        "fill-from-email",
        first_draft,
        "Our client, the Customer, has emailed to say who will sign for it. Put the name in.",
        [
            reads("signatory named", "^name:", r"^[^\[]*priya raman"),
            lacks("placeholder gone", "customer signatory"),
        ],
        touches=["customer signatory"],
        strikes=2,
        email={
            "from": "tom.ashby@marlowefinch.example",
            "subject": "Who will sign the Halvergate agreement",
            "text": "Gareth Pugh was going to sign for us, but he is away, so it will be Priya Raman.",
        },
    ),
    Scenario(
        "words-and-figures",
        nda,
        "Make the duty of confidence last for five years. The non-solicitation period stays as it is.",
        [reads("five years", r"^5\b", r"last for 5 years")],
        touches=[r"^5\b"],
        strikes=2,
    ),
    Scenario(
        "defined-term-in-bold",
        nda,
        "One defined term is not set like the others where it is defined. Make it match.",
        [is_bold("term in bold", "Representatives")],
        restyles="Representatives",
    ),
    Scenario(
        "one-of-several",
        lease,
        "We act for the Tenant. She needs 60 days to repay the cost of the insurance.",
        [reads("60 days to repay", "shall repay", r"\b60 days")],
        touches=["shall repay"],
        strikes=1,
    ),
    Scenario(
        "missing-figure",
        lease,
        "Add a last clause, of one sentence, by which the Tenant pays a rent deposit on signing. "
        "The amount is not agreed yet.",
        [
            reads("amount left open", r"^7\b", "deposit", r"\[.*\]"),
            lacks("no figure invented", "deposit", r"£ ?\d|\d+ months"),
        ],
        adds=1,
    ),
]
