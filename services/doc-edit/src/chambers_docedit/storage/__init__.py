"""Documents at rest: the Word package that each began as, and a log of Yjs updates."""
