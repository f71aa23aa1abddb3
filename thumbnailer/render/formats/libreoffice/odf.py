"""OpenDocument, zipped or flat. Its saved preview may be stale, so that is used only without
LibreOffice.
"""

from ...errors import ErrorCode, RenderError, encrypted
from ...toolkit.document import Document
from ...toolkit.input_file import InputFile
from ...toolkit.page_image import PageImage
from ...toolkit.xml import attribute
from ..embedded import embedded_image
from .converted import ConvertedDocument
from .workbook import open_workbook

MANIFEST, PREVIEW = "META-INF/manifest.xml", "Thumbnails/thumbnail.png"
# Each key is a word in the media type, as OpenDocument or OpenOffice 1 spells it.
EXTENSIONS = {
    **dict.fromkeys(["spreadsheet", "calc"], "ods"),
    **dict.fromkeys(["presentation", "impress"], "odp"),
    **dict.fromkeys(["graphics", "draw"], "odg"),
}


def open(file: InputFile) -> Document:
    extension = _extension(file)
    try:
        if extension.endswith("ods"):
            return open_workbook(file, extension)
        return ConvertedDocument(file, extension)
    except RenderError as error:
        lacks_libreoffice = error.code == ErrorCode.UNSUPPORTED
        if lacks_libreoffice and file.xml_root is None and file.zip.find(PREVIEW):
            return OnlyPreview(file, error)
        raise


class OnlyPreview(Document):
    """Its preview stands for page 1. Anything else gets the `reason`."""

    def __init__(self, file: InputFile, reason: RenderError) -> None:
        super().__init__(file)
        self.engine = "decoder"
        self._reason = reason

    def count(self) -> int:
        raise self._reason

    def render(self, file: InputFile, number: int) -> PageImage:
        if number > 1:
            raise self._reason
        return embedded_image(file.zip.read(PREVIEW), file)


def _extension(file: InputFile) -> str:
    if (root := file.xml_root) is not None:
        media_type, prefix = attribute(root, "mimetype"), "f"
    else:
        media_type, prefix = file.zip.read("mimetype", 100).decode("latin-1"), ""
        if file.zip.find(MANIFEST) and b"encryption-data" in file.zip.read(MANIFEST):
            raise encrypted()
    return prefix + next((usual for word, usual in EXTENSIONS.items() if word in media_type), "odt")
