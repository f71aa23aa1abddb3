"""What a format returns for a document whose pages are wanted."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from itertools import count

from ..errors import RenderError, no_such_page
from ..thumbnail import EngineName
from .cover import Cover
from .input_file import InputFile

_handles = count(1)


def new_handle() -> int:
    """Return a name for a document that a tab or a converter is to keep open."""
    return next(_handles)


class Pages(ABC):
    """An open document. A page's picture must not depend on which pages were drawn before it."""

    def __init__(self, file: InputFile, count: int | None) -> None:
        self.file = file
        self.known_count = count
        self.engine: EngineName | None = None
        """The engine of any page that names no other."""

    def count(self) -> int:
        """A subclass that does not know its count from the start overrides this."""
        assert self.known_count is not None
        return self.known_count

    def page(self, number: int, size: int) -> Cover:
        if self.known_count is not None and number > self.known_count:
            raise no_such_page(self.known_count)
        cover = self.draw(self.file.afresh(size), number)
        return replace(cover, pages=self.known_count, engine=cover.engine or self.engine)

    @abstractmethod
    def draw(self, file: InputFile, number: int) -> Cover:
        """`file` is the document's, with this picture's size and no losses yet."""


class OnePage(Pages):
    """A file whose only page is its cover."""

    def __init__(self, file: InputFile, prepare: Callable[[InputFile], Cover]) -> None:
        super().__init__(file, 1)
        self._prepare = prepare

    def draw(self, file: InputFile, number: int) -> Cover:
        return self._prepare(file)


class OnlyCover(OnePage):
    """A document of which only the cover can be drawn. Anything else gets the `reason`."""

    def __init__(
        self, file: InputFile, prepare: Callable[[InputFile], Cover], reason: RenderError
    ) -> None:
        super().__init__(file, prepare)
        self.known_count = None
        self._reason = reason

    def count(self) -> int:
        raise self._reason

    def draw(self, file: InputFile, number: int) -> Cover:
        if number > 1:
            raise self._reason
        return super().draw(file, number)
