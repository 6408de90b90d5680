"""The span index gives the same answers as a scan from the start of the block."""

from random import Random

from chambers_docedit.engine.model.new_text import insertion_point, is_visible
from chambers_word.document.text import SpanIndex, length_of, spans_between
from tests.support import scenarios
from tests.support.editing import ReplicaEditor


def test_the_index_finds_what_a_scan_from_the_start_does():
    blocks = [block for seed in range(6) for block in ReplicaEditor(scenarios.document(Random(seed))).blocks]
    for spans in (block.spans for block in blocks):
        index = SpanIndex(spans)
        for at in range(length_of(spans) + 1):
            assert list(index.within(at - 1, at + 5)) == list(spans_between(spans, at - 1, at + 5))
            offset, nearby = index.around(at, is_visible)
            for side in (True, False):
                near = insertion_point(nearby, at - offset, with_following=side)
                assert offset + near == insertion_point(spans, at, with_following=side)
