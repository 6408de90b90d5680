"""How a copy differs from its source, so that nobody accepts the other side's redline unawares."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from chambers_vfs.paths import Path

_MOST_AUTHORS = 20
_LONGEST_NAME = 100


class Differences(NamedTuple):
    changes_accepted: Mapping[str, int] = {}
    """By author, as are the comments."""
    comments_left_out: Mapping[str, int] = {}
    hidden_text_left_out: int = 0
    """In how many paragraphs."""

    def details(self, root: Path) -> dict[str, object]:
        """For the reply to a `create` at `root`."""
        return ({"notice": self._notice(root)} if any(self) else {}) | self._asdict()

    def _notice(self, root: Path) -> str:
        facts = []
        if self.changes_accepted:
            facts.append(f"Accepted: {_with_authors(self.changes_accepted, 'tracked change')}.")
        if self.comments_left_out:
            facts.append(f"Left out: {_with_authors(self.comments_left_out, 'comment')}.")
        if self.hidden_text_left_out:
            facts.append(f"Left out: hidden text in {_counted(self.hidden_text_left_out, 'paragraph')}.")
        return (
            f"This is a clean copy, and its source is unchanged. {' '.join(facts)} To bring a file in as it "
            f"is, such as the other side's redline, a person must upload it: chambers vfs upload FILE {root}"
        )


def by_author(authors: Iterable[str]) -> dict[str, int]:
    """The names come from a file, so they are kept few and short."""
    counts = Counter(" ".join(each.split())[:_LONGEST_NAME] or "an unnamed author" for each in authors)
    named = Counter(dict(counts.most_common(_MOST_AUTHORS)))
    return dict(named + Counter(others=counts.total() - named.total()))


def _with_authors(counts: Mapping[str, int], noun: str) -> str:
    shares = ", ".join(f"{count:,} by {author}" for author, count in counts.items())
    return f"{_counted(sum(counts.values()), noun)} ({shares})"


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
