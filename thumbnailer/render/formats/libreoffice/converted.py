"""Documents that LibreOffice turns into one-page PDFs or a workbook, for the browser to render."""

import re
from collections.abc import Iterator
from contextlib import suppress

from ...errors import ErrorCode, RenderError, no_such_page
from ...toolkit.converting import ConverterDocument
from ...toolkit.damage import DAMAGE, Damaged
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import PageImage
from ..registry import FORMATS
from .saved_fields import with_saved_fields
from .shortening import excerpts_of
from .shortening.lengths import UNSURE_PAGES

MARKUP_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(\{\\rtf|<\?xml\s|<(?!\0))")


class ConvertedDocument(Document):
    """A text, presentation or drawing that LibreOffice lays out. A long text's first page comes
    from its start alone.
    """

    def __init__(self, file: InputFile, extension: str, *, is_optional: bool = False) -> None:
        super().__init__(_with_markup_first(file))
        self.engine = "libreoffice"
        self._extension = extension
        self._is_optional = is_optional
        self._later_excerpts = self._open_excerpts(for_later_pages=True)
        self._open: ConverterDocument | None = None
        excerpts = self._open_excerpts(for_later_pages=False)
        self._excerpt = next(
            (excerpt for excerpt in excerpts if excerpt.count > UNSURE_PAGES), None
        )
        if not self._excerpt:
            self.count()

    def count(self) -> int:
        if self.known_count is None:
            self._open = whole = self._opened(self.file)
            if not whole.count:
                raise RenderError(ErrorCode.EMPTY, "The document has no visible page.")
            self.known_count, self.outline = whole.count, whole.outline
        return self.known_count

    def render(self, file: InputFile, number: int) -> PageImage:
        return render_pdf(self.pdf_of(file, number))

    def pdf_of(self, file: InputFile, number: int) -> InputFile:
        if number == 1 and self._excerpt:
            return self._excerpt.convert(file, "pdf")
        while self.known_count is None and not (
            self._open and number <= self._open.count - UNSURE_PAGES
        ):
            self._open = next(self._later_excerpts, None)
            if not self._open:
                self.count()
        assert self._open
        if number > self._open.count:
            raise no_such_page(self._open.count)
        return self._open.convert(file, "pdf", number)

    def _open_excerpts(self, *, for_later_pages: bool) -> Iterator[ConverterDocument]:
        with suppress(Damaged):  # LibreOffice may yet read the whole file.
            for excerpt in excerpts_of(self.file, self._extension, for_later_pages=for_later_pages):
                yield self._opened(excerpt)

    def _opened(self, file: InputFile) -> ConverterDocument:
        saved = _as_saved(file, self._extension)
        return ConverterDocument(saved, self._extension, is_optional=self._is_optional)


def render_pdf(page: InputFile) -> PageImage:
    rendered = FORMATS["pdf"].thumbnail(page)
    rendered.engine = "libreoffice"
    return rendered


def converted_workbook(file: InputFile, extension: str, *, is_optional: bool = False) -> InputFile:
    saved = _as_saved(_with_markup_first(file), extension)
    return ConverterDocument(saved, extension, is_optional=is_optional).convert(file, "xlsx")


def _as_saved(file: InputFile, extension: str) -> InputFile:
    """If we cannot read the fields, LibreOffice has the last word on the file."""
    try:
        return with_saved_fields(file, extension)
    except (RenderError, *DAMAGE):
        return file


def _with_markup_first(file: InputFile) -> InputFile:
    """Remove any blank space or BOM before RTF or XML, which LibreOffice knows only by its first
    bytes.
    """
    if not (start := MARKUP_START.match(file.head)):
        return file
    declaration = b'<?xml version="1.0"?>' if start[1] == b"<" else b""
    if not (declaration or start.start(1)):
        return file
    file.stream.seek(start.start(1))
    return file.with_content(declaration + file.stream.read())
