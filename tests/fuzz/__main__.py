"""`make fuzz`: gives each parser ten minutes of CPU."""

import argparse
import secrets
import sys
from importlib import import_module
from itertools import islice

from tests.fuzz.harness import PARSERS, Campaign

MAX_FINDINGS = 200

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("parsers", nargs="*", default=PARSERS, help=f"Any of {', '.join(PARSERS)}.")
parser.add_argument("--seconds", type=float, default=600)
parser.add_argument("--seed", type=int, default=secrets.randbelow(2**40), help="The first seed to try.")
arguments = parser.parse_args()

found = 0
for name in arguments.parsers:
    campaign = Campaign(import_module(f"tests.fuzz.{name}").case, arguments.seed)
    print(f"{name}: from seed {arguments.seed}", flush=True)
    for seed, report in islice(campaign.findings(arguments.seconds), MAX_FINDINGS):
        found += 1
        print(f"FINDING: make fuzz ARGS='{name} --seed {seed} --seconds 0.001'\n{report}", flush=True)
    print(f"{name}: {campaign.seed - arguments.seed:,} seeds in {campaign.spent:.0f} s of CPU", flush=True)
print(f"{found} findings")
sys.exit(bool(found))
