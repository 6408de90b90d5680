"""Runs adeu on a Word file, using its fastest calls and with logging off."""

import json
import logging
from io import BytesIO

import structlog
from adeu import ModifyText, RedlineEngine
from timed_rounds import serve


def edit(data: bytes, pairs: bytes) -> bytes:
    engine = RedlineEngine(BytesIO(data), author="Lawrence")
    engine.apply_edits([ModifyText(target_text=old, new_text=new) for old, new in json.loads(pairs)])
    return engine.save_to_stream().getvalue()


structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
serve(edit=edit)
