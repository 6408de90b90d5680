"""Makes a copy of a Word file that contains only what is visible on its pages.

The copy is a new package. A part, element or attribute is copied only if it is on an allowlist, so unforeseen
hiding places are left out too.
"""
