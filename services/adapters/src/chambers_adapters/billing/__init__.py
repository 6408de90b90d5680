"""What a client was quoted, and what they agreed to pay."""
