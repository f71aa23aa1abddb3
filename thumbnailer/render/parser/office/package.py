"""Reads the parts and relationships of a ZIP package, forgiving untidy names."""

import posixpath
from dataclasses import dataclass
from typing import IO
from urllib.parse import unquote

from lxml import etree

from ...errors import ErrorCode, RenderError, in_units
from ..document import Document

CONTENT_TYPES = "[Content_Types].xml"
# Words in the content type of a package's main part, and the kind of file that they mean.
MAIN_TYPES = {
    "binary.macroenabled.main": "xlsb",
    "wordprocessingml": "docx",
    "ms-word": "docx",
    "presentationml": "pptx",
    "ms-powerpoint": "pptx",
    "spreadsheetml": "xlsx",
    "ms-excel": "xlsx",
    "ms-visio": "vsdx",
    "fixeddocumentsequence": "xps",
}
USUAL_MAIN_PARTS = {
    "word/document.xml": "docx",
    "ppt/presentation.xml": "pptx",
    "xl/workbook.xml": "xlsx",
}
PARSER = etree.XMLParser(resolve_entities=False)
IS_ENCRYPTED = 0x1


@dataclass(frozen=True)
class Relationship:
    id: str
    type: str
    target: str
    is_external: bool = False

    @property
    def kind(self) -> str:
        return self.type.rpartition("/")[2]


class Package:
    def __init__(self, document: Document) -> None:
        self._archive = document.archive
        self._limit = document.options.max_unpacked_bytes
        self._entries = {_key(entry.filename): entry for entry in self._archive.infolist()}
        self._relationships: dict[str, list[Relationship]] = {}
        self._is_measured = False

    def has(self, part: str) -> bool:
        return _key(part) in self._entries

    def size(self, part: str) -> int:
        return self._entries[_key(part)].file_size

    def open(self, part: str) -> IO[bytes]:
        # zipfile never yields more than an entry declares, so the sum is a true bound.
        if not self._is_measured:
            if sum(entry.file_size for entry in self._archive.infolist()) > self._limit:
                message = f"The file unpacks to more than the limit of {in_units(self._limit)}."
                raise RenderError(ErrorCode.TOO_LARGE, message)
            self._is_measured = True
        entry = self._entries[_key(part)]
        if entry.flag_bits & IS_ENCRYPTED:
            raise RenderError(ErrorCode.ENCRYPTED, "The file is protected by a password.")
        try:
            return self._archive.open(entry)
        except NotImplementedError:
            message = "The file's ZIP compression method is not supported."
            raise RenderError(ErrorCode.UNSUPPORTED, message) from None

    def read(self, part: str) -> bytes:
        with self.open(part) as stream:
            return stream.read()

    def xml(self, part: str) -> etree._Element:
        return etree.fromstring(self.read(part), PARSER)

    def relationships(self, part: str) -> list[Relationship]:
        """The live links of a part, or of the package itself if `part` is empty."""
        if part not in self._relationships:
            listing = relationships_part(part)
            elements = self.xml(listing).iterfind("{*}Relationship") if self.has(listing) else ()
            found = (self._resolved(part, element) for element in elements)
            self._relationships[part] = [each for each in found if each]
        return self._relationships[part]

    def related(self, part: str, kind: str) -> list[str]:
        links = self.relationships(part)
        return [link.target for link in links if link.kind == kind and not link.is_external]

    def targets(self, part: str) -> dict[str, str]:
        return {link.id: link.target for link in self.relationships(part) if not link.is_external}

    def main_part(self) -> str:
        usual = [part for part in USUAL_MAIN_PARTS if self.has(part)]
        return (self.related("", "officeDocument") or usual)[0]

    def _resolved(self, source: str, element: etree._Element) -> Relationship | None:
        id, type, target = (element.get(name, "") for name in ("Id", "Type", "Target"))
        if element.get("TargetMode") == "External":
            return Relationship(id, type, target, is_external=True)
        path = posixpath.join("/", posixpath.dirname(source), target.replace("\\", "/"))
        entry = self._entries.get(_key(posixpath.normpath(path)))
        return Relationship(id, type, _tidy(entry.filename)) if entry else None


def main_part_kind(document: Document) -> str | None:
    """`docx`, `xlsb`... or None for an ordinary ZIP. Kept on the document: several rows ask."""
    if "package_kind" not in document.findings:
        document.findings["package_kind"] = _main_part_kind(Package(document))
    return document.findings["package_kind"]


def _main_part_kind(package: Package) -> str | None:
    if not package.has(CONTENT_TYPES):
        return None
    declared = [each.get("ContentType", "").lower() for each in package.xml(CONTENT_TYPES)]
    mains = " ".join(type for type in declared if "main" in type or "documentsequence" in type)
    kinds = [kind for part, kind in USUAL_MAIN_PARTS.items() if package.has(part)]
    kinds += [kind for words, kind in MAIN_TYPES.items() if words in mains]
    return kinds[0] if kinds else None


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")


def attribute(element: etree._Element, name: str, default: str = "") -> str:
    """An attribute in any namespace but none: Strict and Transitional files use different ones."""
    values = (value for key, value in element.items() if key.endswith(f"}}{name}"))
    return next(values, default)


def _tidy(name: str) -> str:
    return name.replace("\\", "/").lstrip("/")


def _key(name: str) -> str:
    return unquote(_tidy(name)).lower()
