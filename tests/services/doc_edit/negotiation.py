"""Drafts to negotiate, and the commands of a negotiation."""

from tests.support.word_files import docx, run
from tests.support.word_markup import (
    comment,
    comment_range,
    decimal_list,
    list_property,
    list_using,
    p,
    revision,
    tag,
)

SECRET = "We can go to 45."
THEIRS = docx(p(comment_range("Pay"), " in 14 days") + p("End"), comments=comment(p("Too short")))
REDLINED = docx(
    "".join(
        p("Cap ", revision("del", run(old)), revision("ins", run(new))) for old, new in ("12", "34", "56")
    )
)
NUMBERING = decimal_list(1, "%1", "%1.%2") + list_using(1)
START, END = tag("bookmarkStart", id=5, name="_Ref1"), tag("bookmarkEnd", id=5)


def clause(*content, level=0):
    return p(*content, style=list_property(level))


def comment_threads(editor):
    """Returns each thread in reading order, as its quote and then the text of each comment."""
    comments, order = editor.document.comments(), [block.id for block in editor.document.blocks()]
    firsts = sorted(
        (each for each in comments if not each.reply_to), key=lambda each: order.index(each.block_id)
    )
    return [
        (first.quote, first.text, *(each.text for each in comments if each.reply_to == first.id))
        for first in firsts
    ]


def add_comment(text, find=None, **fields):
    return {"type": "comment", "text": text, "find": find, **fields}


def respond(suggestion_id, decision, **fields):
    return {"type": "respond", "suggestion_id": suggestion_id, "decision": decision, **fields}


def move(block, to, position="after"):
    return {"type": "move", "block_id": block, "to_block_id": to, "position": position}


def split(find):
    return {"type": "split", "find": find}


def join(block):
    return {"type": "join", "block_id": block}


def rows(op, find, *cells):
    return {"type": "table_op", "op": op, "find": find, "cells": list(cells) or None}
