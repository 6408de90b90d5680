"""Sets Markdown as new blocks that look like those around them."""
