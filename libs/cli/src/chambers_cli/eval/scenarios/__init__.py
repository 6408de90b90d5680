"""Every scenario, by name."""

from chambers_cli.eval.scenarios import advising, negotiating, redlining

SCENARIOS = {each.name: each for kind in (redlining, negotiating, advising) for each in kind.SCENARIOS}
