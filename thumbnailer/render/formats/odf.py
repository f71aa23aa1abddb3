"""OpenDocument, zipped or flat. Its saved preview may be stale, so that is used only without
LibreOffice.
"""

from dataclasses import replace

from ..errors import ErrorCode, RenderError, encrypted
from ..toolkit.cover import Cover
from ..toolkit.input_file import InputFile
from ..toolkit.xml import attribute
from .converted import first_page, first_sheet
from .embedded import embedded_cover

MANIFEST, PREVIEW = "META-INF/manifest.xml", "Thumbnails/thumbnail.png"
# Each key is a word in the media type, as OpenDocument or OpenOffice 1 spells it.
EXTENSIONS = {
    **dict.fromkeys(["spreadsheet", "calc"], "ods"),
    **dict.fromkeys(["presentation", "impress"], "odp"),
    **dict.fromkeys(["graphics", "draw"], "odg"),
}


def prepare(file: InputFile) -> Cover:
    if (root := file.xml_root) is not None:
        media_type, prefix = attribute(root, "mimetype"), "f"
    else:
        media_type, prefix = file.zip.read("mimetype", 100).decode("latin-1"), ""
        if file.zip.find(MANIFEST) and b"encryption-data" in file.zip.read(MANIFEST):
            raise encrypted()
    extension = next((usual for word, usual in EXTENSIONS.items() if word in media_type), "odt")
    try:
        return (first_sheet if extension == "ods" else first_page)(file, prefix + extension)
    except RenderError as error:
        lacks_libreoffice = error.code == ErrorCode.UNSUPPORTED
        if not lacks_libreoffice or root is not None or not file.zip.find(PREVIEW):
            raise
        return replace(embedded_cover(file.zip.read(PREVIEW), file), engine="decoder")
