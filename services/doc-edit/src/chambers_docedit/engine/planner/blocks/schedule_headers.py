"""Gives a new last schedule a page header of its own, where the header names the part before it.

Word cannot track which header a section uses. So a new section break gives the pages before it a copy of
the header, and the header itself is reworded as a tracked change. Rejecting both restores the file.
"""

import re
from copy import deepcopy

from chambers_docedit.engine.model.atoms import find_containers
from chambers_docedit.engine.model.text import raw_text
from chambers_docedit.engine.model.word_diff import BLANK, TextHunk
from chambers_docedit.engine.planner.blocks.schedules import SCHEDULE_TITLE
from chambers_docedit.engine.planner.context import CommandContext
from chambers_docedit.engine.planner.text.redliner import Redliner
from chambers_word.document.text import text_of
from chambers_word.markup import wml
from chambers_word.markup.revisions import has_revisions
from chambers_word.markup.wml import R, W
from chambers_word.opc.headers import header_references, parse_sections
from chambers_word.reading.story_reader import story_parts
from chambers_word.tree import Node, accepted_text
from chambers_word.writing.new_parts import copied_header_id

_PART_NAME = re.compile(r"(?:cover|signature) page|order form", re.IGNORECASE)
_MAY_BE_PART_NAME = re.compile(
    r"(?:\w+ ){0,2}(?:terms|conditions|resolutions|signatures|sow|statement of work)", re.IGNORECASE
)
"""In a document with one section, these are its title."""


def start_section(ctx: CommandContext, title: str, following: list[Node]) -> list[Node]:
    """Returns the section break to put before the new blocks, if any. `following` come after those."""
    document, package = ctx.document, ctx.document.definitions.package
    if not (named := SCHEDULE_TITLE.match(title)) or any(
        each.content is None or text_of(each) or "wordSection" in each.attrs for each in following
    ):
        return []
    sections = list(parse_sections(package).iter(W + "sectPr"))
    parts = {each.id: each.target for each in package.relationships(package.main)}
    references = [
        each for section in sections for each in header_references(section) if _is_usual_header(each)
    ]
    names = [parts.get(each.get(R + "id", "")) for each in references]
    story = next((story for story, name in story_parts(package) if name in names[-1:]), None)
    blocks = list(filter(text_of, document.stories[story].blocks())) if story in document.stories else []
    if len(blocks) != 1 or not (part := names[-1]):
        return []
    [block], old = blocks, text_of(blocks[0])
    was_schedule = SCHEDULE_TITLE.match(old)
    # Without a number, the header also fits the schedules that are added later.
    new = named[0].rstrip("-–—: ") if was_schedule and " " in old else named[0].split()[0].rstrip("-–—:")
    is_name = was_schedule or _PART_NAME.fullmatch(old) or (sections[1:] and _MAY_BE_PART_NAME.fullmatch(old))
    if not is_name or old.lower() == new.lower() or ctx.batch.claimants.get(block):
        return []
    section, original = sections[-1], package.shared_xml(part)
    is_unchanged = "".join(each.text or "" for each in original.iter(W + "t")).split() == old.split()
    is_own = names.count(part) == 1 and references[-1].getparent() is section
    if (
        not (is_own and is_unchanged)
        or wml.is_on(wml.find_child(section, "titlePg"))
        or any(map(has_revisions, (section, original)))
        or block.has_suggestions
        or find_containers(block.spans)
        or ctx.batch.locks.reason(block)
    ):
        ctx.notes.append(f"The new page keeps the header “{old}”; tell the lawyer.")
        return []
    raw = raw_text(block.spans)
    start, end = len(raw) - len(raw.lstrip(BLANK)), len(raw.rstrip(BLANK))
    new = new.upper() if accepted_text(block.spans).isupper() else new.title() if " " not in new else new
    Redliner(ctx, block).replace([TextHunk(start, end, new)], target_start=start)
    ctx.notes.append(f"Its page header says “{new}”. The pages before it keep “{old}”.")
    earlier = deepcopy(section)
    earlier.attrib.clear()
    for each in filter(_is_usual_header, header_references(earlier)):
        each.set(R + "id", copied_header_id(each.get(R + "id", "")))
    wml.remove_unused_prefixes(earlier)
    return [Node("paragraph", {"wordSection": wml.to_xml(earlier), "spaceAfter": 0.0}, [], ())]


def _is_usual_header(reference: wml.Element) -> bool:
    return reference.tag == W + "headerReference" and reference.get(W + "type", "default") == "default"
