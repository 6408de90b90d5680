"""New documents, from nothing or from a precedent."""
