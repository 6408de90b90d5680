"""Decides where new text goes among a block's invisible content, and which formatting it inherits."""

import re
from collections.abc import Sequence

from chambers_docedit.engine.model.atoms import FIELD_ROLES
from chambers_docedit.engine.model.sections import MAX_CAPTION_WORDS, is_caption
from chambers_docedit.engine.model.text import PLACEHOLDER, slice_spans
from chambers_word.document.text import length_of
from chambers_word.formatting import runs
from chambers_word.formatting.styles import Styles
from chambers_word.markup.revisions import accept_all_revisions
from chambers_word.tree import Atom, AtomRole, Attrs, Marks, Node, Span, find_suggestion, merge_attrs

EMPHASIS = frozenset({"bold", "italic", "underline"})
_TOKEN = re.compile(r"\s+|\S+")
_WORD_CHARACTER = re.compile(r"\w")


def is_visible(span: Span) -> bool:
    return bool(span.plain_text) and not find_suggestion(span, "delete")


def is_range_mark(mark: str) -> bool:
    """Whether the mark is a link or a comment. These belong to specific words, unlike formatting."""
    return mark.startswith(("link", "comment:"))


def without_range_marks(marks: Marks) -> dict[str, Attrs]:
    return {name: attrs for name, attrs in marks.items() if not is_range_mark(name)}


def insertion_point(spans: Sequence[Span], at: int, *, with_following: bool) -> int:
    """Moves a position next to the word that new text belongs with: the following or the preceding one.

    The result is outside that word's field, content control and footnote reference, and never between a
    deletion and the insertion that replaces it.
    """
    before, after = slice_spans(spans, 0, at), slice_spans(spans, at)
    if not any(map(is_visible, before)):
        with_following = any(map(is_visible, after))
    toward, away, step = (after, before[::-1], -1) if with_following else (before[::-1], after, 1)
    neighbour = next(filter(is_visible, toward), None)
    passed = toward[: toward.index(neighbour)] if neighbour else toward
    at -= step * length_of(passed)
    replacement = find_suggestion(neighbour, "insert") if neighbour else None
    belongs_to_word = _is_opening_atom if with_following else _is_closing_atom
    for span in (*passed[::-1], *away) if neighbour else ():
        deletion = find_suggestion(span, "delete")
        replaced = deletion and replacement and deletion.id == replacement.id
        if not (replaced or (span.atom and belongs_to_word(span.atom))):
            break
        at += step * len(span.text)
    return at


def _is_opening_atom(atom: Atom) -> bool:
    role, xml, _ = atom
    return role in (AtomRole.OPEN, *FIELD_ROLES[:3]) or (role == AtomRole.ANCHOR and "Start" in xml[:32])


def _is_closing_atom(atom: Atom) -> bool:
    role, xml, attached = atom
    if role in (AtomRole.CLOSE, AtomRole.FIELD_END, AtomRole.COMMENT):
        return True
    return (role == AtomRole.ANCHOR and "End" in xml[:32]) or any("note" in each for each in attached)


def inherit_adjacent_marks(text: str, spans: Sequence[Span], at: int, attrs: Attrs) -> Span:
    """Formats `text` like the text before this position, or else after it, or else the paragraph mark."""
    before = [span for span in slice_spans(spans, 0, at) if is_visible(span)][-1:]
    after = [span for span in slice_spans(spans, at) if is_visible(span)][:1]
    source = next(iter(before + after + [span for span in spans if span.plain_text]), None)
    if source is None:
        return Span(text, without_unseen_emphasis(paragraph_mark_format(attrs), text))
    outside = without_link_format(paragraph_mark_format(attrs))
    first, last = (side[0].marks if side else outside for side in (before, after))
    return Span(text, _keep_shared_ranges(source.marks, first, last), source.suggestions)


def without_unseen_emphasis(marks: Marks, text: str) -> Marks:
    """An empty paragraph's emphasis may be meant for a label or a total, but not for a whole sentence."""
    is_sentence = text.rstrip().endswith((".", ";")) or len(text.split()) > MAX_CAPTION_WORDS
    if not is_sentence or is_caption(text) or not any(word.islower() for word in text.split()):
        return marks
    return {name: attrs for name, attrs in marks.items() if name not in EMPHASIS}


def inherit_marks(text: str, replaced: Sequence[Span]) -> list[Span]:
    """Formats `text` like the spans that it replaces, word by word if their formatting varies.

    As in `inherit_adjacent_marks`, each new span keeps the suggestions of the span that it inherits from.
    """
    old = "".join(span.text for span in replaced)
    fills = PLACEHOLDER.search(old) and not PLACEHOLDER.search(text)
    first, last = replaced[0].marks, replaced[-1].marks
    if all(span.marks == first for span in replaced):
        tokens, sources = [text], [replaced[0]]
    else:
        # A placeholder counts as one word.
        masked = PLACEHOLDER.sub(lambda placeholder: re.sub(r"\s", "_", placeholder[0]), old)
        tokens = _TOKEN.findall(text)
        starts = [
            (_WORD_CHARACTER.search(masked, *each.span()) or each).start() for each in _TOKEN.finditer(masked)
        ]
        span_at = [span for span in replaced for _ in span.text]
        sources = [span_at[start] for start in starts]
        if tokens[0].isspace() != old[0].isspace():
            sources = sources[:1] + sources if tokens[0].isspace() else sources[1:] or sources
    sources += sources[-1:] * (len(tokens) - len(sources))
    return [
        Span(token, _keep_shared_ranges(_unhighlight(marks) if fills else marks, first, last), suggestions)
        for token, (_, marks, suggestions, _) in zip(tokens, sources, strict=False)
    ]


def paragraph_mark_format(attrs: Attrs) -> Marks:
    return runs.read_marks(accept_all_revisions(attrs.get("wordMark", "")))


def _keep_shared_ranges(marks: Marks, first: Marks, last: Marks) -> Marks:
    """Keeps a link or a comment only if it covers both ends of the new text."""
    kept = {
        name: attrs
        for name, attrs in marks.items()
        if not is_range_mark(name) or first.get(name) == attrs == last.get(name)
    }
    if "link" in kept or not looks_like_link(marks):
        return kept
    outside = [each for each in (first, last) if not looks_like_link(each)]
    if not outside and "link" not in marks:
        return kept
    plain = without_range_marks(without_link_format(marks, *outside[:1]))
    return {**plain, **{name: attrs for name, attrs in kept.items() if is_range_mark(name)}}


def looks_like_link(marks: Marks) -> bool:
    """A link that is a field has no mark, but has Word's style for links."""
    return "link" in marks or runs.character_style(marks) == "Hyperlink"


def without_link_format(marks: Marks, outside: Marks | None = None) -> Marks:
    """Replaces a link's style, colour and underline with those of the text `outside` it."""
    if not looks_like_link(marks):
        return marks
    outside = outside or {}
    plain = runs.remove_character_style(marks) if runs.character_style(marks) else marks
    style = merge_attrs(plain.get("textStyle", {}), {"color": outside.get("textStyle", {}).get("color")})
    return merge_attrs(
        plain, {"link": None, "underline": outside.get("underline"), "textStyle": style or None}
    )


def _unhighlight(marks: Marks) -> Marks:
    """Removes the formatting that makes a placeholder stand out."""
    plain = {name: attrs for name, attrs in marks.items() if name != "highlight"}
    return runs.remove_character_style(plain) if runs.character_style(plain) == "PlaceholderText" else plain


def unhide_spans(styles: Styles, attrs: Attrs, spans: Sequence[Span]) -> Sequence[Span]:
    """The spans to inherit from. New text is never hidden, so hidden text gets the nearest visible format."""
    style_id = attrs.get("styleId")
    if runs.all_plainly_visible(spans, styles, style_id):
        return spans
    hidden = [bool(span.plain_text) and runs.is_hidden(span.marks, styles, style_id) for span in spans]
    visible = (span for span, hides in zip(spans, hidden, strict=True) if is_visible(span) and not hides)
    default = paragraph_mark_format(unhide_paragraph_mark(styles, attrs))
    nearest = next((span.marks for span in visible), default)
    result = []
    for span, hides in zip(spans, hidden, strict=True):
        if hides:
            marks = without_range_marks(nearest)
            marks |= {name: each for name, each in span.marks.items() if is_range_mark(name)}
            span = Span(span.text, marks, tuple(s for s in span.suggestions if s.kind != "format"), span.atom)
        elif is_visible(span):
            nearest = span.marks
        result.append(span)
    return result


def clean_template(styles: Styles, block: Node) -> Node:
    """The block without hidden formatting and pending format changes, which a new paragraph must not copy."""
    changes = ((span, find_suggestion(span, "format")) for span in block.spans)
    spans = [span._replace(marks=change.revert(span.marks)) if change else span for span, change in changes]
    attrs = unhide_paragraph_mark(styles, block.attrs)
    return Node(block.type, attrs, [], tuple(unhide_spans(styles, attrs, spans)))


def unhide_paragraph_mark(styles: Styles, attrs: Attrs) -> Attrs:
    marks = paragraph_mark_format(attrs)
    visible = runs.unhide(marks, styles, attrs.get("styleId"))
    return attrs if visible is marks else merge_attrs(attrs, {"wordMark": visible.get("word", {}).get("xml")})


def is_all_hidden(styles: Styles, block: Node) -> bool:
    style_id = block.attrs.get("styleId")
    formats = [span.marks for span in block.spans if span.plain_text.strip()]
    return all(
        runs.is_hidden(each, styles, style_id) for each in formats or [paragraph_mark_format(block.attrs)]
    )
