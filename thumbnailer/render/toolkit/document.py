"""What a format's `open` returns."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace

from ..errors import no_such_page
from ..thumbnail import EngineName
from .input_file import InputFile
from .page_image import PageImage


class Document(ABC):
    """An open file. Its thumbnail agrees with page 1, and a page is the same whichever were asked
    for before it.
    """

    def __init__(self, file: InputFile, count: int | None = None) -> None:
        self.file = file
        self.known_count = count
        self.engine: EngineName | None = None
        """The engine of any page that names no other."""
        self.outline: list[tuple[str, int]] = []
        """The title and first page of each section. It is known once the pages are counted."""
        self.is_incomplete = False
        """The file has more than its pages show. It is known once they are counted."""

    def count(self) -> int:
        """A subclass that does not know its count from the start overrides this."""
        assert self.known_count is not None
        return self.known_count

    def page(self, number: int, size: int) -> PageImage:
        if self.known_count is not None and number > self.known_count:
            raise no_such_page(self.known_count)
        return self.labelled(self.render(self.file.afresh(size), number))

    def thumbnail(self, size: int) -> PageImage:
        return self.page(1, size)

    @abstractmethod
    def render(self, file: InputFile, number: int) -> PageImage:
        """`file` is the document's, with this image's size and no losses yet."""

    def labelled(self, rendered: PageImage) -> PageImage:
        return replace(rendered, pages=self.known_count, engine=rendered.engine or self.engine)


class OnePage(Document):
    def __init__(self, file: InputFile, render: Callable[[InputFile], PageImage]) -> None:
        super().__init__(file, 1)
        self._render = render

    def render(self, file: InputFile, number: int) -> PageImage:
        return self._render(file)

    def thumbnail(self, size: int) -> PageImage:
        """A photo or a film is not said to have a page."""
        return replace(super().thumbnail(size), pages=None)


def one_page(render: Callable[[InputFile], PageImage]) -> Callable[[InputFile], Document]:
    """Make a format's `open` from the function that renders its only page."""
    return lambda file: OnePage(file, render)
