"""Pending suggestions: what each proposes, which hang together, and accepting or rejecting them."""
