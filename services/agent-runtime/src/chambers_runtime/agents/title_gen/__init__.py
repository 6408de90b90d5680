"""Names a conversation."""
