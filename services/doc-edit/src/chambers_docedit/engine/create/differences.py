"""How a copy differs from its source, so that nobody accepts the other side's redline unawares."""

from typing import NamedTuple

from chambers_vfs.paths import Path


class Differences(NamedTuple):
    """Counts alone, since the names in a precedent belong to another client's matter."""

    changes_accepted: int = 0
    comments_left_out: int = 0
    hidden_text_left_out: int = 0
    """In how many paragraphs."""

    def details(self, root: Path) -> dict[str, object]:
        """For the reply to a `create` at `root`."""
        return ({"notice": self._notice(root)} if any(self) else {}) | self._asdict()

    def _notice(self, root: Path) -> str:
        facts = (
            "Accepted: {} tracked change",
            "Left out: {} comment",
            "Left out: hidden text in {} paragraph",
        )
        said = (
            f"{fact.format(count)}{'s' * (count != 1)}."
            for fact, count in zip(facts, self, strict=True)
            if count
        )
        return (
            f"This is a clean copy, and its source is unchanged. {' '.join(said)} To bring a file in as it "
            f"is, such as the other side's redline, a person must upload it: chambers vfs upload FILE {root}"
        )
