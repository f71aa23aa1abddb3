"""Tells files that were deleted from a store that is wrong, or not fully mounted."""

from collections import Counter
from itertools import accumulate

# This many documents may well lose their files at once.
FEW_DOCUMENTS = 10


def is_mostly_gone(gone: int, remaining: int) -> bool:
    return gone > remaining and (gone > FEW_DOCUMENTS or not remaining)


def folders_of(key: str) -> list[str]:
    """The folders that a key lies in, the outermost first."""
    return list(accumulate(key.split("/")[:-1], "{}/{}".format))


class Tally:
    """Counts the documents that were there before an import, by whether their files still are."""

    def __init__(self) -> None:
        self.gone = self.remaining = 0
        self._gone_in = Counter[str]()
        self._folders_in_use: set[str] = set()

    def add_gone(self, key: str) -> None:
        self.gone += 1
        self._gone_in.update(folders_of(key))

    def add_remaining(self, key: str) -> None:
        self.remaining += 1
        self._folders_in_use.update(folders_of(key))

    def lost_folders(self) -> dict[str, int]:
        """The outermost folders of more than a few documents that lost every file, with counts."""
        lost = {
            folder: count
            for folder, count in self._gone_in.items()
            if count > FEW_DOCUMENTS and folder not in self._folders_in_use
        }
        return {
            folder: lost[folder]
            for folder in sorted(lost)
            if lost.keys().isdisjoint(folders_of(folder))
        }
