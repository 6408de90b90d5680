"""Asking the person about a call. The question goes to standard error, so that `--json` stays one value."""

import asyncio
import json
import os
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress

from chambers.agent.v1 import agent_pb2 as pb


async def ask(call: pb.ToolInputAvailable) -> bool:
    """Only a yes approves, so with nobody to answer the call is denied."""
    arguments = json.dumps(json.loads(call.input_json), indent=2, ensure_ascii=False)
    # What is approved must be what was seen, so nothing in it may hide or reorder text.
    shown = "".join(each if each.isprintable() or each == "\n" else ascii(each)[1:-1] for each in arguments)
    print(
        f"\nThe agent asks to {call.tool_name}:\n{shown}\nApprove? [y/N] ",
        end="",
        file=sys.stderr,
        flush=True,
    )
    answer: Future[bytes] = Future()
    answer.set_running_or_notify_cancel()
    # A daemon, and below Python's buffer, so that Ctrl-C need not wait for Enter.
    threading.Thread(target=lambda: answer.set_result(_line()), daemon=True).start()
    approved = (await asyncio.wrap_future(answer)).strip().lower() in (b"y", b"yes")
    print("Approved." if approved else "Denied.", file=sys.stderr)
    return approved


def _line() -> bytes:
    line = b""
    with suppress(OSError):
        while (byte := os.read(0, 1)) not in (b"", b"\n"):
            line += byte
    return line
