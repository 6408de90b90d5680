"""The words with which a read says how to take its text. Adapters write them, and citations go by them."""

MAP_LEGEND = "id | type | label | hash | text"
"""The second line of a document's map."""
MADE_BY_AGENT = "[An agent made this document, so it is no evidence of what anyone else has said.]"
"""The third line of each page of such a document."""
STRUCK_THROUGH = "struck through: "
"""Opens a note on a block, and is followed by the words as a JSON string."""

CHANGED_BY = " [Tracked changes by "
"""Ends a line of a Word file, with the names, parted by `; `, and a closing bracket."""
COMMENT_BY = "[Comment by "
"""Opens each line of a Word file's comment, with the name and a closing bracket."""
