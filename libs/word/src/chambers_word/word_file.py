"""A Word file, opened into stories and saved from them."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_word.comments.anchors import sync_comment_markers
from chambers_word.comments.model import Comments, add_explanation_comments, flatten_threads, is_internal
from chambers_word.comments.parts import read_comments, save_comments
from chambers_word.formatting.definitions import Definitions
from chambers_word.markup.annotations import assign_annotation_ids
from chambers_word.markup.elements import Element, parse_fragment
from chambers_word.opc.package import Package
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.story_reader import StoryReader
from chambers_word.tree import DEFINITIONS, Node, Span, Stories, Suggestion, map_nodes
from chambers_word.writing.story_writer import StoryWriter

_NOTES = ("footnotes", "endnotes")


class WordFile:
    def __init__(self, data: bytes) -> None:
        self.package = Package.open(data)
        self.definitions = Definitions(self.package)
        self._reader = StoryReader(self.package, self.definitions.styles)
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
            draft.write(name, changed.pop(name).serialize())
        comments = self.comments if comments is None else flatten_threads(comments)
        if with_internal:
            stories, comments = add_explanation_comments(stories, comments, self.comments)
        if comments or self.comments:
            wanted = {key: each for key, each in comments.items() if with_internal or not is_internal(each)}
            stories = sync_comment_markers(stories, wanted, self.comments)
            save_comments(draft, self.package.main, wanted, self.comments)
        additions = self.definitions.new_definitions()
        writer = StoryWriter(stories, self._reader.originals, self._reader.stamps, additions, self._refilled)
        for name, part in self._reader.parts.items():
            story = stories.get(name)
            if story and (part.name in changed or not writer.is_unchanged(story)):
                writer.write_story(story)
                changed[part.name] = part
        others = [part.root for part in self._reader.parts.values() if part.name not in changed]
        assign_annotation_ids([part.root for part in changed.values()], others if changed else [])
        for part in changed.values():
            draft.write(part.name, part.serialize())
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

    def _redefine(self, definitions: Node | None) -> list[ParsedPart]:
        """Put each style, list, comment and last section in its place. Returns the parts that now differ."""
        changed = []
        for node in definitions.children if definitions else ():
            node_id = node.attrs.get("id", "")
            if node_id in self._placed:
                original = self._reader.originals[node_id]
                placed, wanted = self._placed[node_id], original.element
                if node.attrs != original.attrs:
                    [wanted] = parse_fragment(node.attrs["word"])
                    changed.append(original.part)
                if wanted is not placed:
                    next(placed.iterancestors()).replace(placed, wanted)
                    self._placed[node_id] = wanted
        return changed


def _attached(contents: Iterable[Iterable[Span]]) -> set[str]:
    return {each for spans in contents for span in spans if span.atom for each in span.atom.attached}


def set_author(stories: Stories, comments: Comments, author: str) -> tuple[Stories, Comments]:
    """What came in the file keeps its author."""

    def named(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
        return tuple(each if each.imported else replace(each, author=author) for each in suggestions)

    def of(node: Node) -> Node:
        if not node.has_suggestions:
            return node
        spans = node.content and tuple(s._replace(suggestions=named(s.suggestions)) for s in node.spans)
        return replace(node, content=spans, suggestions=named(node.suggestions))

    ours = {key: {**each, "author": author} for key, each in comments.items() if "source" in each}
    return map_nodes(stories, of), {**comments, **ours}
