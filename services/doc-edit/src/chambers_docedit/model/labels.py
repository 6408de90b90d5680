"""The labels that Word would print if every pending suggestion were accepted."""

from chambers_docedit.model.text import text_of
from chambers_word.definitions import Definitions
from chambers_word.numbering import Counter, Label
from chambers_word.tree import Node, Stories, pending


def is_section_break(block: Node) -> bool:
    """An empty paragraph that is there only to end a section."""
    return "wordSection" in block.attrs and not text_of(block)


def count_labels(stories: Stories, definitions: Definitions) -> dict[Node, Label]:
    labels: dict[Node, Label] = {}

    def count(parent: Node, counter: Counter) -> None:
        for node in parent.children:
            if node.suggestions and node.type != "contentControl" and pending(node, "delete"):
                continue
            if node.content is None:
                labels.update(_stock_labels(node))
                count(node, counter)
            elif (place := definitions.place(node.attrs)) and not is_section_break(node):
                labels[node] = counter.next(place.num_id, place.level)

    for story in stories.values():
        count(story, definitions.numbering.counter())
    return labels


def _stock_labels(node: Node) -> dict[Node, Label]:
    """A stock editor nests its lists, where ours keeps a place in a list as attributes."""
    if node.type not in ("bulletList", "orderedList"):
        return {}
    return {
        item.children[0]: Label("•", "", True) if node.type == "bulletList" else Label(f"{n}.", str(n), False)
        for n, item in enumerate(node.children, int(node.attrs.get("start", 1)))
        if item.children
    }
