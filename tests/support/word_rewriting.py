"""Forces a full rewrite. A normal save copies unchanged XML, which would hide whatever the reader misses."""

from chambers_word.word_file import WordFile


def rewrite_every_block(data: bytes) -> bytes:
    """Returns the file with every block, table and content control written again from the tree."""
    file = WordFile(data)
    for story in file.stories.values():
        for child in story.children:
            for node in child.walk():
                node.attrs = {**node.attrs, "touched": True}
    return file.save(file.stories)
