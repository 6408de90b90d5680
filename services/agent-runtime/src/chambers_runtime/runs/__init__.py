"""A run, from its start to its end: the loop, its saves, its lease and its listeners."""
