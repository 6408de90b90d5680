"""Finds the spans of a block that nobody could read on the page, by the test that the clean copy uses."""

import re
from functools import cached_property
from itertools import chain

from chambers_word.document.indexed import IndexedDocument
from chambers_word.markup import wml
from chambers_word.markup.wml import Element, W
from chambers_word.scrub.visibility import MIN_LEGIBLE_SIZE, VisibilityChecker, find_watermarks
from chambers_word.tree import TEXT_BOXES, Node

_BEHIND_TEXT = re.compile(r'behindDoc="(?:1|true)"|z-index:\s*-')
_FLOATING = re.compile(r"behindDoc=|position:\s*absolute")
_MAY_CONCEAL = re.compile('highlight|shd|textFill|themeColor="(?:background|light)')
_PALE = re.compile("(?:[EF].){3}|white", re.IGNORECASE)
_SETTING = re.compile(r""":(color|sz|rStyle)\s(?:[^>]*\s)?\w+:val=["']([^"']*)""")
_BLOCKS_PER_PAGE = 60
_DARK_CELL = '<w:tc><w:tcPr><w:shd w:val="clear" w:fill="000000"/></w:tcPr></w:tc>'


class Legibility:
    """It caches, so make a new one after the document changes."""

    def __init__(self, document: IndexedDocument) -> None:
        self._document = document
        self._package, self._styles = document.definitions.package, document.definitions.styles
        # Not `functools.cache` on the methods, since that reference cycle would keep the document in memory.
        self._known_shells: dict[Node, tuple[str, ...]] = {}
        self._known_runs: dict[tuple[str, str | None, str, tuple[str, ...]], bool] = {}
        self.doubtful: set[Node] = set()
        """The blocks in which `illegible` passed text only because something dark may lie behind it."""

    def illegible(self, block: Node) -> list[int]:
        """Returns the indexes of the spans that are too small, or in the colour of their background."""
        style_id, own = block.attrs.get("styleId"), block.attrs.get("word", "")
        shells, own, found = self._shells(self._document.parent(block)), own if "shd" in own else "", []
        for at, span in enumerate(block.spans):
            xml = span.marks["word"].get("xml", "") if "word" in span.marks else ""
            if not (self._is_illegible(xml, style_id, own, shells) and span.plain_text.strip()):
                continue
            # If what lies behind the text is unknown, it must be illegible on a dark fill too.
            on_dark = self._is_illegible(xml, style_id, own, (*shells[:1], _DARK_CELL))
            if on_dark or not self._may_have_backdrop(block):
                found.append(at)
            else:
                self.doubtful.add(block)
        return found

    def _shells(self, parent: Node) -> tuple[str, ...]:
        """The cells, rows and tables from this one outwards, if any of them has a fill."""
        if parent not in self._known_shells:
            shells = tuple(filter(None, map(_shell, (parent, *self._document.ancestors(parent)))))
            self._known_shells[parent] = shells if any("shd" in each for each in shells) else ()
        return self._known_shells[parent]

    def _is_illegible(self, xml: str, style_id: str | None, paragraph: str, shells: tuple[str, ...]) -> bool:
        if (key := (xml, style_id, paragraph, shells)) not in self._known_runs:
            self._known_runs[key] = self._check_run(*key)
        return self._known_runs[key]

    def _is_suspect(self, xml: str, style_id: str | None, around: str) -> bool:
        """Rules out ordinary text, for which the full test would be too slow."""
        own = dict(_SETTING.findall(xml))
        colour, size = (
            str(own.get(tag) or self._styles.inherited(tag, style_id, own.get("rStyle")) or "auto")
            for tag in ("color", "sz")
        )
        is_tiny = (wml.parse_length(size, per_point=2) or MIN_LEGIBLE_SIZE) < MIN_LEGIBLE_SIZE
        is_matched = colour != "auto" and colour.upper() in around.upper()
        return is_tiny or is_matched or bool(_PALE.fullmatch(colour) or _MAY_CONCEAL.search(xml))

    def _check_run(self, xml: str, style_id: str | None, paragraph_xml: str, shells: tuple[str, ...]) -> bool:
        """Builds the run inside its paragraph and its cells, which are given innermost first."""
        if not self._is_suspect(xml, style_id, "".join((paragraph_xml, *shells))):
            return False
        run, inner = wml.new_element("r"), wml.new_element("p")
        run.append(wml.parse_element(xml, "rPr"))
        inner.extend([properties := wml.parse_element(paragraph_xml, "pPr"), run])
        if style_id:
            properties.insert(0, wml.new_element("pStyle", val=style_id))
        for shell in shells:
            (outer := wml.parse_element(shell, "tc")).append(inner)
            inner = outer
        return self._checker.classify(run)[1] is not None

    @cached_property
    def _checker(self) -> VisibilityChecker:
        package, kinds = self._package, ("styles", "theme", "settings")
        roots = {
            kind: package.shared_xml(name) for kind in kinds for name in package.related(package.main, kind)
        }
        return VisibilityChecker(self._styles, roots | {"officeDocument": self._page})

    @cached_property
    def _page(self) -> Element:
        """The main part, which is parsed only if it may give the page a colour or a picture."""
        has_background = b":background" in self._package.read(self._package.main)
        return self._package.shared_xml(self._package.main) if has_background else wml.new_element("document")

    def _may_have_backdrop(self, block: Node) -> bool:
        """Whether a shape, a picture or a table's style may lie behind it. That depends on the layout."""
        story = self._document.story_of(block)
        if story is self._document.stories.get(TEXT_BOXES) or self._has_page_backdrop:
            return True
        for table in (each for each in self._document.ancestors(block) if each.type == "table"):
            style_id = wml.child_value(wml.parse_element(_shell(table), "tbl"), "tblPr/tblStyle")
            if any(each.id in self._shaded_styles for each in self._styles.chain(style_id, "table")):
                return True
        return block in self._near_drawings

    @cached_property
    def _shaded_styles(self) -> set[str | None]:
        roots = map(self._package.shared_xml, self._package.related(self._package.main, "styles"))
        return {
            each.get(W + "styleId") for root in roots for each in root if each.find(f".//{W}shd") is not None
        }

    @cached_property
    def _has_page_backdrop(self) -> bool:
        """A watermark of words is too faint and thin to carry white text."""
        package = self._package
        names = (name for kind in ("header", "footer") for name in package.related(package.main, kind))
        roots = chain(map(package.shared_xml, names), self._page.iterchildren(W + "background"))
        return any(each.find(".//{*}textpath") is None for root in roots for each in find_watermarks(root))

    @cached_property
    def _near_drawings(self) -> set[Node]:
        """The blocks that may share a page with a drawing that lies behind the text."""
        found: set[Node] = set()
        for name, story in self._document.stories.items():
            pattern = _FLOATING if name.startswith(("header", "footer")) else _BEHIND_TEXT
            blocks = list(story.blocks())
            for at, block in enumerate(blocks):
                if any(span.atom and pattern.search(span.atom.xml) for span in block.spans):
                    found.update(blocks[max(at - _BLOCKS_PER_PAGE, 0) : at + _BLOCKS_PER_PAGE])
        return found


def _shell(node: Node) -> str:
    return str(node.attrs.get("word", "")) if node.type.startswith("table") else ""
