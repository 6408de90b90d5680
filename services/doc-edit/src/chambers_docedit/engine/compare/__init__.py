"""Two Word files as one: the first, with tracked changes that lead to the second."""
