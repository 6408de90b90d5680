"""Opens a matter from what has arrived."""
