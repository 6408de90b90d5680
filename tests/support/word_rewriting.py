"""Saving copies an untouched block's XML, which would hide whatever the reader misses."""

from chambers_word.word_file import WordFile


def rewritten(data: bytes) -> bytes:
    """The file with every block, table and control written afresh from the tree."""
    file = WordFile(data)
    for story in file.stories.values():
        for child in story.children:
            for node in child.walk():
                node.attrs = {**node.attrs, "touched": True}
    return file.save(file.stories)
