"""Lawrence, the assistant on a matter."""
