"""Makes a package show what Office showed when it was saved, before any engine sees it."""

from ...toolkit.converting import with_entries
from ...toolkit.input_file import ZIP, InputFile
from ...toolkit.xml import parse_xml, serialise
from .fields import MAY_HAVE_FIELDS, freeze_fields
from .hidden import KINDS_THAT_HIDE, WORD_TEXT, HiddenContent
from .package import Package, Relationship
from .pictures import blank_png, is_over_limit

MAX_IMPORT_DEPTH = 2


class AsSaved:
    def __init__(self, package: Package) -> None:
        self._package = package
        self._hidden = HiddenContent(package)

    def xml_of(self, link: Relationship, data: bytes) -> bytes:
        """Return a link's target without what it hides, and with its fields' saved text."""
        may_hide = link.kind in KINDS_THAT_HIDE and self._hidden.may_be_in(data)
        has_fields = link.kind in WORD_TEXT and any(mark in data for mark in MAY_HAVE_FIELDS)
        if not (may_hide or has_fields):
            return data
        root = parse_xml(data)
        if may_hide:
            self._hidden.remove_from(link, root)
        if has_fields:
            freeze_fields(root, self._package)
        return serialise(root)


def whole_as_saved(package: Package) -> InputFile:
    """Return all of the package, for LibreOffice. It lacks any picture over the limit of pixels."""
    file, as_saved, changed = package.file, AsSaved(package), {}
    for link in package.all_relationships():
        if link.kind in KINDS_THAT_HIDE:
            data = package.open_xml(link.target).read()
            if (shown := as_saved.xml_of(link, data)) is not data:
                changed[link.target] = shown
        elif link.kind == "image" and is_over_limit(link.target, package):
            changed[link.target] = blank_png()
        elif link.kind == "aFChunk" and ZIP.match(data := package.read(link.target)):
            # LibreOffice renders a Word document that this one imports.
            changed[link.target] = b""
            if file.depth < MAX_IMPORT_DEPTH:
                imported = whole_as_saved(Package(file.with_content(data), "docx"))
                changed[link.target] = imported.rewound().read()
    return with_entries(file, changed)
