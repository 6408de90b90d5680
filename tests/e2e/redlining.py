"""A model that marks up any contract, and the checks that every redline must pass."""

import re

from tests.support.block_map import rows_of
from tests.support.messages_api import Request, call, reply, text
from tests.support.word_checks import edited_parts, new_audit_errors, outline, revision_authors

NEW_WORD = "notwithstanding-all"
NEW_SENTENCE = " Time is of the essence <always> & “everywhere”."
NEW_CLAUSE = "Each party shall bear its own costs of this redline."


def mark_up(request: Request) -> list[dict]:
    """Reads the map, and sends one command of each kind based on what it read."""
    [path] = re.findall(r"The document is (\S+)", request.opening)
    if request.step == 0:
        return reply(text("Reading ", "the draft."), call("read", path=path, options={"view": "map"}))
    if request.step == 1:
        block_map = request.results[0]["content"]
        body = {"content_version_id": block_map.split()[1], "commands": _commands(block_map)}
        return reply(call("edit", path=path, body=body))
    return reply(text("I have proposed five changes."))


def _commands(block_map: str) -> list[dict]:
    blocks = [row for row in rows_of(block_map) if _words(row.text)]
    targets = [blocks[len(blocks) * sixth // 6] for sixth in range(1, 6)]
    commands = [
        {"type": "edit", "find": _words(targets[0].text)[0], "occurrence": 1, "replace": NEW_WORD},
        {"type": "insert", "position": "after", "text": NEW_SENTENCE},
        {"type": "insert", "position": "after", "markdown": NEW_CLAUSE},
        {"type": "delete", "find": _words(targets[3].text)[-1], "occurrence": 1},
        {"type": "delete"},
    ]
    return [
        {**command, **block.target, "explanation": "Our fallback."}
        for command, block in zip(commands, targets, strict=True)
    ]


def _words(block_text: str) -> list[str]:
    return re.findall(r"\b[A-Za-z]{4,}\b", block_text)


def assert_valid_redline(original: bytes, redline: bytes) -> None:
    assert revision_authors(redline) - revision_authors(original) == {"Lawrence"}
    assert outline(redline, "reject") == outline(original, "reject")
    before = outline(original)
    marked_parts = {part for part, lines in outline(redline).items() if lines != before[part]}
    assert edited_parts(original, redline) == marked_parts
    assert new_audit_errors(original, redline) == []
