"""Reference adapters for every namespace but `documents`, for a firm that has no systems of its own."""
