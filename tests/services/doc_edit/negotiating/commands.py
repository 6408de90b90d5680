"""The commands of a negotiation."""


def note(text, find=None, **fields):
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
