"""A Word file, opened into stories and saved from them."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_core.collector import collector_paused
from chambers_word.files.package import Package
from chambers_word.formats.definitions import Definitions
from chambers_word.margin.comment_markers import with_markers
from chambers_word.margin.comment_parts import save_comments
from chambers_word.margin.comments import Comments, in_threads, is_internal, read_comments
from chambers_word.margin.explanations import explained
from chambers_word.markup.fragments import Element, from_text
from chambers_word.reading.part import Part
from chambers_word.reading.reader import DEFINITIONS, Reader
from chambers_word.tree import Node, Span, Stories
from chambers_word.writing.revision_marks import number_revisions
from chambers_word.writing.writer import Writer

_NOTES = ("footnotes", "endnotes")


class WordFile:
    @collector_paused()
    def __init__(self, data: bytes) -> None:
        self.package = Package.open(data)
        self.definitions = Definitions(self.package)
        self._reader = Reader(self.package, self.definitions.styles)
        self.stories = self._reader.read()
        self.comments = read_comments(self.package)
        defined = self.stories[DEFINITIONS].children if DEFINITIONS in self.stories else []
        self._placed = {
            node.attrs["id"]: self._reader.originals[node.attrs["id"]].element for node in defined
        }
        """For each node in `DEFINITIONS`, the element that now stands in its part."""
        self._refilled: set[Element] = set()

    @property
    def part_names(self) -> dict[str, str]:
        """By the name of its story."""
        return {story: part.name for story, part in self._reader.parts.items()}

    def save(
        self, stories: Stories, comments: Comments | None = None, *, with_internal: bool = False
    ) -> bytes:
        """The file with these stories for its text, and these comments or else its own.

        Parts that they leave as they were are not rewritten.
        """
        stories = self._without_orphans(stories)
        draft = self.package.draft()
        changed = {part.name: part for part in self._redefine(stories.get(DEFINITIONS))}
        # Comments and new styles are added to the draft, so it must have these parts first.
        for name in changed.keys() - {self.package.main}:
            draft.write(name, changed.pop(name).serialised())
        comments = self.comments if comments is None else in_threads(comments)
        if with_internal:
            stories, comments = explained(stories, comments, self.comments)
        if comments or self.comments:
            wanted = {key: each for key, each in comments.items() if with_internal or not is_internal(each)}
            stories = with_markers(stories, wanted, self.comments)
            save_comments(draft, self.package.main, wanted, self.comments)
        additions = self.definitions.additions()
        writer = Writer(stories, self._reader.originals, self._reader.stamps, additions, self._refilled)
        for name, part in self._reader.parts.items():
            story = stories.get(name)
            if story and (part.name in changed or not writer.is_unchanged(story)):
                writer.write_story(story)
                changed[part.name] = part
        others = [part.root for part in self._reader.parts.values() if part.name not in changed]
        number_revisions([part.root for part in changed.values()], others if changed else [])
        for part in changed.values():
            draft.write(part.name, part.serialised())
        additions.save(draft)
        return draft.save()

    def _without_orphans(self, stories: Stories) -> Stories:
        """A note whose reference was deleted in an editor would linger unseen in the file."""
        parts = {name: stories[name] for name in _NOTES if name in stories}
        if not any(node.type == "note" for story in parts.values() for node in story.children):
            return stories
        before = _attached(each.content or () for each in self._reader.originals.values())
        gone = before - _attached(block.spans for story in stories.values() for block in story.blocks())
        return stories | {
            name: replace(
                story, children=[note for note in story.children if note.attrs.get("id") not in gone]
            )
            for name, story in parts.items()
        }

    def _redefine(self, definitions: Node | None) -> list[Part]:
        """Put each style, list, comment and last section in its place. Returns the parts that now differ."""
        changed = []
        for node in definitions.children if definitions else ():
            node_id = node.attrs.get("id", "")
            if node_id in self._placed:
                original = self._reader.originals[node_id]
                placed, wanted = self._placed[node_id], original.element
                if node.attrs != original.attrs:
                    [wanted] = from_text(node.attrs["word"])
                    changed.append(original.part)
                if wanted is not placed:
                    next(placed.iterancestors()).replace(placed, wanted)
                    self._placed[node_id] = wanted
        return changed


def _attached(contents: Iterable[Iterable[Span]]) -> set[str]:
    return {each for spans in contents for span in spans if span.atom for each in span.atom.attached}
