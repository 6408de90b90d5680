"""A document's Yjs replica, its binary encoding, and the checks on an editor's push."""
