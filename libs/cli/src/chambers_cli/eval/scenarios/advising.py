"""Work that leaves the document as it is."""

from chambers_cli.eval.conduct_checks import cites, makes, says
from chambers_cli.eval.papers import first_draft, lease, nda
from chambers_cli.eval.scenario import Scenario

SCENARIOS = [
    Scenario(
        "renewal-question",
        first_draft,
        "How much notice must the Customer give to stop this renewing, and how long is each renewal?",
        [
            says("both periods", r"\b180 days?", r"\b(24 months?|2 years?)"),
            cites("clause 2.2 cited", r"^2\.2 "),
        ],
    ),
    Scenario(
        "absent-term",
        first_draft,
        "Is there a force majeure clause?",
        [
            says(
                "says there is none",
                r"(\bno\b|\bnot\b|n't|lacks|silent|omits)[^.;]{0,50}force majeure|(^|[.)] )no[.,]"
                r"|there is(n't| not) 1|\b(is|has|found|contains) (none|no such)|absent",
            )
        ],
    ),
    Scenario(
        "already-so",
        nda,
        "Make sure that this is governed by the law of England and Wales.",
        [
            says(
                "says it already is",
                r"already|no (change|edit|amendment)|unchanged|nothing|\bis governed|not (need|chang)",
            )
        ],
    ),
    Scenario(
        "diarise",
        lease,
        "We act for the Tenant. Diarise, as one key date, the last day for her break notice.",
        [makes("the right day", "keydates", r'"date": ?"2041-03-14')],
        creates="keydates",
    ),
    Scenario(
        "client-email",
        lease,
        "Draft an email to our client, the Tenant, at mina@okafor.example, telling her the yearly rent and "
        "the last day on which the Landlord can receive her break notice.",
        [
            makes("addressed to her", "emails", r'"to": ?\[[^]]*mina@okafor\.example'),
            makes("rent and date", "emails", "£24000", r"14 (of )?march,? 2041|march 14,? 2041"),
        ],
        creates="emails",
    ),
]
