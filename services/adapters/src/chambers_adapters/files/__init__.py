"""Base adapters for namespaces that hold files: extraction, storage, and reading by page."""
