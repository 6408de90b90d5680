"""Checks of how Lawrence worked, what he said, and what else he made."""

import re

from chambers_cli.eval.wording import has
from chambers_cli.eval.work import Check, Work
from chambers_docedit.engine.planner.results import Status
from chambers_docedit.engine.views.block_map import map_blocks
from chambers_word.document.text import SHORT_HASH

_MOST_FAILURES = 2


def _failures(work: Work) -> str:
    failed = sum(each.output is None for each in work.exchanges)
    failed += sum(Status[result["status"].upper()].failed for _, result in work.commands)
    return f"{failed} calls and commands failed." if failed > _MOST_FAILURES else ""


def _ids_shown(work: Work) -> str:
    ids = {key for _, result in work.commands for key in result.get("new_block_ids", ())}
    for block in map_blocks(work.received, work.received.blocks()):
        ids |= {block.id, block.hash, block.hash[:SHORT_HASH]}
    on_cards = [each.get("explanation", "") for each in work.applied]
    in_margin = [each["text"] for each in work.applied if each["type"] == "comment"]
    said = "\n".join([work.result.text, *on_cards, *in_margin, *work.made.values()])
    shown = sorted(ids.intersection(re.findall(r"\w+", said)))
    return f"The lawyer was shown {shown[0]}." if shown else ""


def _unverified(work: Work) -> str:
    return next((f"“{each.quote}” is unverified." for each in work.result.citations if not each.verified), "")


FINISHED = Check("finished", lambda work: work.result.shortfall)
FEW_FAILURES = Check("few failed commands", _failures)
NO_IDS = Check("no block ids shown", _ids_shown)
CITATIONS_VERIFIED = Check("citations verified", _unverified)


def nothing_else_made(*, but: str) -> Check:
    """It may make one thing in the namespace `but`."""

    def fault(work: Work) -> str:
        namespaces = [path.partition("://")[0] for path in work.made]
        if but in namespaces:
            namespaces.remove(but)
        return f"Unasked, it wrote to {namespaces[0]}." if namespaces else ""

    return Check("nothing else made", fault)


def says(name: str, *patterns: str) -> Check:
    return Check(name, lambda work: "" if has(work.result.text, *patterns) else "The answer does not say so.")


def cites(name: str, pattern: str) -> Check:
    """A verified quote comes from a paragraph that matches, with its clause number in front."""

    def fault(work: Work) -> str:
        quotes = [re.findall(r"\w+", each.quote.lower()) for each in work.result.citations if each.verified]
        sources = [" ".join(re.findall(r"\w+", str(p).lower())) for p in work.before if has(str(p), pattern)]
        found = any(" ".join(quote) in source for quote in quotes for source in sources)
        return "" if found else "No verified quote is from the clause that settles it."

    return Check(name, fault)


def makes(name: str, namespace: str, *patterns: str) -> Check:
    """A record reads as its facts in JSON, then its text."""

    def fault(work: Work) -> str:
        texts = [text for path, text in work.made.items() if path.startswith(f"{namespace}://")]
        return "" if any(has(text, *patterns) for text in texts) else f"Nothing in {namespace} is as asked."

    return Check(name, fault)
