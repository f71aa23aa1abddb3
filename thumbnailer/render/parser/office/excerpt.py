"""Writes a small, tidy package with only the parts that a cover can show."""

import io
import posixpath
import re
import zipfile
import zlib

from lxml import etree

from ..document import BrowserPlan, Document
from .package import (
    CONTENT_TYPES,
    PARSER,
    USUAL_MAIN_PARTS,
    Package,
    Relationship,
    relationships_part,
)
from .pictures import BLANK_PNG, browser_ready, named_by_content
from .xmlcut import remove

NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
OFFICE_LINKS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"

# Kinds of relationship. These never show on a cover:
UNSEEN = {
    *("audio", "video", "media", "oleObject", "package", "control", "vbaProject", "hdphoto"),
    *("comments", "commentsExtended", "commentsIds", "commentsExtensible", "commentAuthors"),
    *("threadedComment", "authors", "people", "person", "notesSlide", "notesMaster"),
    *("handoutMaster", "customXml", "glossaryDocument", "printerSettings", "calcChain"),
    *("pivotCacheRecords", "externalLink", "connections", "queryTable", "powerPivotData"),
    *("webSettings", "stylesWithEffects", "viewProps", "tags", "customProperty", "ctrlProp"),
}
# These show only where the part's XML names them by id:
NAMED = {
    *("image", "chart", "chartEx", "hyperlink", "header", "footer", "slide", "aFChunk"),
    *("diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors"),
}
# And a cover is worth having without these:
OPTIONAL = {"image", "chart", "chartEx", "diagramDrawing", "font"}
BINARY = {"image", "font"}

# What can be left out, one by one, when the engine fails; and the kinds of part that have them.
FIGURES = [
    *("{*}drawing", "{*}pict", "{*}object", "{*}pic", "{*}graphicFrame", "{*}sp", "{*}bg"),
    *("{http://schemas.openxmlformats.org/drawingml/2006/main}blipFill", "{*}oMath"),
]
HOLDS_FIGURES = {
    *("officeDocument", "header", "footer", "footnotes", "endnotes", "drawing", "chart"),
    *("slide", "slideLayout", "slideMaster"),
}

# Without its module such content vanishes, but each module costs time to load.
MODULE_SIGNS = {
    "math": (b":oMath",),
    "threeD": (b"3DChart", b"surfaceChart"),
    "chartEx": (b"plotAreaRegion",),
    "regionMap": (b'"regionMap"',),
}
ATTRIBUTE_VALUE = re.compile(
    rb"""(?:id|embed|link|pict|href|blip|dm|lo|qs|cs)\s*=\s*["']([^"']+)"""
)


class Excerpt:
    def __init__(self, document: Document) -> None:
        self.package = Package(document)
        self.main = self.package.main_part()
        self._document = document
        self._rewritten: dict[str, bytes] = {}
        self._links: dict[str, list[Relationship]] = {}
        self._parts: dict[str, bytes] = {}
        self._names: dict[str, str] = {}
        self._figures: list[str] = []
        self._modules: set[str] = set()
        self._lost_parts = False

    def rewrite(self, part: str, root: etree._Element) -> None:
        self._rewritten[part] = etree.tostring(root, encoding="UTF-8", xml_declaration=True)

    def relink(self, part: str, links: list[Relationship]) -> None:
        self._links[part] = links

    def plan(self, engine: str, pages: int | None = None, **hints: object) -> BrowserPlan:
        # The engine looks for the main part by its usual name. Word for the web uses another.
        usual = next(name for name, kind in USUAL_MAIN_PARTS.items() if kind == engine)
        self._names[self.main] = self.main if self.main.lower() == usual else usual
        main = Relationship("rId1", f"{OFFICE_LINKS}/officeDocument", self.main)
        self._parts[CONTENT_TYPES] = self.package.read(CONTENT_TYPES)
        self._include(main)
        self._write_links("", [main])
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for part, data in self._parts.items():
                archive.writestr(self._names.get(part, part), data)
        hints["modules"] = sorted(self._modules)
        return BrowserPlan(engine, buffer.getvalue(), hints, pages, self._figures, self._lost_parts)

    def _include(self, link: Relationship) -> bool:
        """Add a link's target, and all that it needs. Return whether the link is still good."""
        part = link.target
        if link.is_external or part in self._parts:
            return True
        try:
            data = self._content(link)
        except (zipfile.BadZipFile, zlib.error, EOFError, etree.XMLSyntaxError):
            if link.kind not in OPTIONAL:
                raise
            data = None
        self._lost_parts |= data is None
        if link.kind == "image":
            data = data or BLANK_PNG
            self._names[part] = named_by_content(part, data)
        if data is None:
            return False
        self._parts[part] = data
        if link.kind not in BINARY:
            self._modules |= {
                module for module, signs in MODULE_SIGNS.items() if any(s in data for s in signs)
            }
            self._write_links(part, list(filter(self._include, self._links_in_use(part, data))))
        return True

    def _content(self, link: Relationship) -> bytes | None:
        data = self._rewritten.get(link.target) or self.package.read(link.target)
        if link.kind == "image":
            return browser_ready(data, self._document)
        if link.kind in ("chart", "chartEx"):  # or the engine may draw a placeholder for it
            etree.fromstring(data, PARSER)
        if self._document.omit is None or link.kind not in HOLDS_FIGURES:
            return data
        root = etree.fromstring(data, PARSER)
        for index, figure in enumerate(list(root.iter(*FIGURES))):
            self._figures.append(name := f"{link.target}#{index}")
            if name in self._document.omit:
                remove(figure)
        return etree.tostring(root)

    def _links_in_use(self, part: str, data: bytes) -> list[Relationship]:
        links = self._links[part] if part in self._links else self.package.relationships(part)
        links = [link for link in links if link.kind not in UNSEEN]
        if not any(link.kind in NAMED for link in links):
            return links
        named = set(ATTRIBUTE_VALUE.findall(data))
        return [link for link in links if link.kind not in NAMED or link.id.encode() in named]

    def _write_links(self, part: str, links: list[Relationship]) -> None:
        name = self._names.get(part, part)
        root = etree.Element(f"{{{NAMESPACE}}}Relationships", nsmap={None: NAMESPACE})
        for link in links:
            attributes = {"Id": link.id, "Type": link.type, "Target": link.target}
            if link.is_external:
                attributes["TargetMode"] = "External"
            else:
                target = self._names.get(link.target, link.target)
                attributes["Target"] = posixpath.relpath(f"/{target}", f"/{name}/..")
            etree.SubElement(root, f"{{{NAMESPACE}}}Relationship", attributes)
        if links or part == self.main:
            self._parts[relationships_part(name)] = etree.tostring(root)
