"""Runs adeu on a Word file, using its fastest calls and with logging off."""

import logging
from io import BytesIO

import structlog
from adeu import ModifyText, RedlineEngine, extract_text_from_stream
from timed_rounds import run_rounds


def redline(data: bytes, pairs: list[list[str]]) -> bytes:
    engine = RedlineEngine(BytesIO(data), author="Lawrence")
    engine.apply_edits([ModifyText(target_text=old, new_text=new) for old, new in pairs])
    return engine.save_to_stream().getvalue()


def markdown(data: bytes, _: object) -> bytes:
    return extract_text_from_stream(BytesIO(data), include_appendix=False).encode()


structlog.configure(wrapper_class=structlog.make_filtering_bound_logger(logging.ERROR))
run_rounds(redline=redline, markdown=markdown)
