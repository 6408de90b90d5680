"""Comments: reading them, anchoring them and saving them."""
