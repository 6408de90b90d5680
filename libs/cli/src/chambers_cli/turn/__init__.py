"""Lawrence's turn on one Word file, as `chambers demo` and `chambers redline` run it."""
