"""Opens a Word file as stories and saves stories back to it. This is the library's entry point."""

from collections.abc import Iterable
from dataclasses import replace

from chambers_word.comments import model
from chambers_word.comments.model import Comments
from chambers_word.comments.parts import read_comments, save_comments
from chambers_word.formatting.definitions import Definitions
from chambers_word.markup.revisions import assign_annotation_ids, has_revisions
from chambers_word.markup.wml import Element, ensure_child, find_child, is_on, parse_fragment
from chambers_word.opc.bound_data import has_bindings, update_bound_data
from chambers_word.opc.package import Package, PackageDraft
from chambers_word.opc.unused import remove_previews, remove_unused
from chambers_word.reading.parsed_part import ParsedPart
from chambers_word.reading.story_reader import StoryReader
from chambers_word.tree import BODY, DEFINITIONS, NOTES, Node, Span, Stories, Suggestion, map_nodes
from chambers_word.writing.new_parts import add_new_parts
from chambers_word.writing.note_order import sort_notes
from chambers_word.writing.repeated_notes import copy_repeated_notes
from chambers_word.writing.sections import keep_inherited_headers
from chambers_word.writing.story_writer import StoryWriter
from chambers_word.writing.unique_ids import replace_repeated_ids

_SETTINGS_ORDER = (
    "writeProtection", "view", "zoom", "removePersonalInformation", "removeDateAndTime",
    "doNotDisplayPageBoundaries", "displayBackgroundShape", "printPostScriptOverText",
    "printFractionalCharacterWidth", "printFormsData", "embedTrueTypeFonts", "embedSystemFonts",
    "saveSubsetFonts", "saveFormsData", "mirrorMargins", "alignBordersAndEdges", "bordersDoNotSurroundHeader",
    "bordersDoNotSurroundFooter", "gutterAtTop", "hideSpellingErrors", "hideGrammaticalErrors",
    "activeWritingStyle", "proofState", "formsDesign", "attachedTemplate", "linkStyles",
    "stylePaneFormatFilter", "stylePaneSortMethod", "documentType", "mailMerge", "revisionView",
    "trackRevisions",
)  # fmt: skip


class WordFile:
    def __init__(self, data: bytes) -> None:
        self.package = Package.open(data)
        self.definitions = Definitions(self.package)
        self._reader = StoryReader(self.package, self.definitions.styles)
        self.stories = self._reader.read()
        self.comments = read_comments(self.package)
        defined = self.stories[DEFINITIONS].children if DEFINITIONS in self.stories else []
        self._definition_elements = {
            node.attrs["id"]: self._reader.originals[node.attrs["id"]].element for node in defined
        }
        """For each node in `DEFINITIONS`, the element that is currently in its part."""
        self._modified: set[Element] = set()
        self._has_bound_data = any(has_bindings(part.root) for part in self._reader.parts.values())

    @property
    def main_root(self) -> Element:
        """The main part, for reading what is in no story, such as the last section."""
        return self._reader.parts[BODY].root

    @property
    def part_names(self) -> dict[str, str]:
        """Maps each story's name to the name of its part."""
        return {story: part.name for story, part in self._reader.parts.items()}

    def save(
        self, stories: Stories, comments: Comments | None = None, *, with_internal: bool = False
    ) -> bytes:
        """Returns the file with these stories and comments. The default is the file's own comments.

        Unchanged parts are not rewritten. What nothing uses is left out, except from an unchanged file that
        stays within the firm.
        """
        stories = copy_repeated_notes(self._drop_orphaned_notes(stories))
        stories = sort_notes(stories, self._reader.originals)
        draft = self.package.draft()
        changed = {part.name: part for part in self._apply_definitions(stories.get(DEFINITIONS))}
        # Comments and new styles are added to the draft, so it must have these parts first.
        for name in changed.keys() - {self.package.main}:
            draft.write(name, changed.pop(name).serialize())
        if comments is None:
            comments = self.comments
        else:
            comments = model.flatten_threads(model.keep_detached_internal(stories, comments))
        if with_internal:
            explanations = model.find_explanations(node for each in stories.values() for node in each.walk())
            stories, comments = model.add_internal_comments(stories, comments, self.comments, explanations)
        if comments or self.comments:
            wanted = comments
            if not with_internal:
                wanted = model.anchored_comments(stories, model.external_comments(comments, self.comments))
            stories = model.sync_comment_markers(stories, wanted, self.comments)
            save_comments(draft, wanted, self.comments)
        new_definitions = self.definitions.new_definitions()
        writer = StoryWriter(
            stories, self._reader.originals, self._reader.extra_attributes, new_definitions, self._modified
        )
        for name, part in self._reader.parts.items():
            story = stories.get(name)
            if story and (part.name in changed or not writer.is_unchanged(story)):
                writer.write_story(story)
                changed[part.name] = part
        for name in NOTES:
            story = stories.get(name)
            if name not in self._reader.parts and story and any(story.blocks()):
                part = _add_notes_part(draft, name)
                writer.write_new_story(story, part)
                changed[part.name] = part
        others = [part.root for part in self._reader.parts.values() if part.name not in changed]
        assign_annotation_ids([part.root for part in changed.values()], others if changed else [])
        roots = [*others, *(part.root for part in changed.values())]
        replace_repeated_ids(writer.built, roots)
        for part in changed.values():
            draft.write(part.name, part.serialize())
        if self.package.main in changed:
            keep_inherited_headers(draft, stories[BODY], self._reader.originals)
        for name in changed:
            add_new_parts(draft, name)
        new_definitions.save(draft)
        if draft.is_changed():
            remove_previews(draft)
            if self._has_bound_data:
                update_bound_data(draft, list(self.part_names.values()))
            if any(map(has_revisions, roots)):
                _turn_on_tracking(draft)
        if draft.is_changed() or not with_internal:
            remove_unused(draft)
        return draft.save()

    def _drop_orphaned_notes(self, stories: Stories) -> Stories:
        """Drops notes whose references were deleted in an editor, which would stay in the file unseen."""
        parts = {name: stories[name] for name in NOTES if name in stories}
        if not any(node.type == "note" for story in parts.values() for node in story.children):
            return stories
        before = _attached_ids(each.content or () for each in self._reader.originals.values())
        after = _attached_ids(block.spans for story in stories.values() for block in story.blocks())
        orphaned = before - after
        for name, story in parts.items():
            kept = [note for note in story.children if note.attrs.get("id") not in orphaned]
            parts[name] = replace(story, children=kept)
        return stories | parts

    def _apply_definitions(self, definitions: Node | None) -> list[ParsedPart]:
        """Applies changes to styles, lists, comments and the last section. Returns the changed parts."""
        changed = []
        for node in definitions.children if definitions else ():
            node_id = node.attrs.get("id", "")
            if node_id in self._definition_elements:
                original = self._reader.originals[node_id]
                current, wanted = self._definition_elements[node_id], original.element
                if node.attrs != original.attrs:
                    [wanted] = parse_fragment(node.attrs["word"])
                    changed.append(original.part)
                if wanted is not current:
                    next(current.iterancestors()).replace(current, wanted)
                    self._definition_elements[node_id] = wanted
        return changed


def _add_notes_part(draft: PackageDraft, kind: str) -> ParsedPart:
    """The new part has only the lines that Word draws above notes."""
    name, root = draft.part_of_kind(draft.original.main, kind)
    tag = kind.removesuffix("s")
    for number, line in enumerate(("separator", "continuationSeparator")):
        content = f'<w:p><w:pPr><w:spacing w:after="0"/></w:pPr><w:r><w:{line}/></w:r></w:p>'
        root.extend(parse_fragment(f'<w:{tag} w:type="{line}" w:id="{number}">{content}</w:{tag}>'))
    return ParsedPart(name, draft.serialize(root), strict=draft.strict)


def _turn_on_tracking(draft: PackageDraft) -> None:
    """Otherwise the other side's typing in a redline is untracked until they think to turn tracking on."""
    name, settings = draft.part_of_kind(draft.original.main, "settings")
    if not is_on(find_child(settings, "trackRevisions")):
        ensure_child(settings, _SETTINGS_ORDER, "trackRevisions").attrib.clear()
        draft.write(name, draft.serialize(settings))


def _attached_ids(contents: Iterable[Iterable[Span]]) -> set[str]:
    return {each for spans in contents for span in spans if span.atom for each in span.atom.attached}


def set_author(stories: Stories, comments: Comments, author: str) -> tuple[Stories, Comments]:
    """Attributes all suggestions and comments made in Chambers to one author. Imported ones keep theirs.

    A lawyer uses this to put their own name on what an agent drafted.
    """

    def reassign(suggestions: tuple[Suggestion, ...]) -> tuple[Suggestion, ...]:
        return tuple(each if each.imported else replace(each, author=author) for each in suggestions)

    def reassign_node(node: Node) -> Node:
        if not node.has_suggestions:
            return node
        spans = node.content and tuple(s._replace(suggestions=reassign(s.suggestions)) for s in node.spans)
        return replace(node, content=spans, suggestions=reassign(node.suggestions))

    own = {key: {**each, "author": author} for key, each in comments.items() if "source" in each}
    return map_nodes(stories, reassign_node), {**comments, **own}
