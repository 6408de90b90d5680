"""A copy of a Word file that holds what shows on its pages, and nothing else.

The copy is a new package. A part, an element or an attribute enters it only if it is known to be needed, so
a hiding place that nobody thought of is left behind with the rest.
"""

from chambers_word.scrub.scrubber import ScrubResult, scrub_file

__all__ = ["ScrubResult", "scrubbed"]
