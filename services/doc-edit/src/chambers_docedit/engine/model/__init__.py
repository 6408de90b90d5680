"""A document in memory, the steps that change it, and ways to find its words, fields and sections."""
