"""Numbered clauses and bullets, and the labels that Word prints on them."""
