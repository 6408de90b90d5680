"""A document in memory: its tree and index, the steps that change it, and its Yjs form."""
