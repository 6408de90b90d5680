"""The zip package of a Word file, with its parts and relationships (Open Packaging Conventions)."""
