"""Lists pending suggestions, finds which depend on each other, and plans accepting or rejecting them."""
