"""The demo: a sample matter, an instruction for Lawrence, and a script that replaces the model."""

SCRIPT = "chambers_ops.demo.script:script"
"""The value of `CHAMBERS_SCRIPT` that selects the demo's script."""
SCRIPT_NOTICE = "ANTHROPIC_API_KEY is not set, so a scripted model stands in for Claude."
INSTRUCTION = (
    "We act for the Customer. Mark up the Supplier’s draft: 30 days to pay from receipt, price rises only "
    "once a year and capped at 3% on 90 days’ notice, a liability cap of 12 months’ charges, no one-way "
    "indemnity, and our data back on exit."
)
