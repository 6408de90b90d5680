"""Creates documents from Markdown or from a precedent, and makes clean copies."""
