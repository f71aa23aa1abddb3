"""Writes a small, tidy package with only the parts that a cover can show."""

import io
import posixpath
import re
import zipfile
import zlib
from dataclasses import replace

from lxml import etree

from ..document import BrowserPlan, Document
from .package import CONTENT_TYPES, Package, Relationship, relationships_part
from .pictures import BLANK_PNG, browser_ready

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
BLANK_PART = "blank.png"


class Excerpt:
    def __init__(self, document: Document) -> None:
        self.package = Package(document)
        self.main = self.package.main_part()
        self._document = document
        self._rewritten: dict[str, bytes] = {}
        self._links: dict[str, list[Relationship]] = {}
        self._parts: dict[str, bytes] = {}
        self._optional: list[str] = []
        self._modules: set[str] = set()
        self._lost_parts = False

    def rewrite(self, part: str, root: etree._Element) -> None:
        self._rewritten[part] = etree.tostring(root, encoding="UTF-8", xml_declaration=True)

    def relink(self, part: str, links: list[Relationship]) -> None:
        self._links[part] = links

    def plan(self, engine: str, pages: int | None = None, **hints: object) -> BrowserPlan:
        main = Relationship("rId1", f"{OFFICE_LINKS}/officeDocument", self.main)
        self._parts[CONTENT_TYPES] = self.package.read(CONTENT_TYPES)
        self._write_links("", [main])
        self._include(main)
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, data in self._parts.items():
                archive.writestr(name, data)
        hints["modules"] = sorted(self._modules)
        return BrowserPlan(
            engine, buffer.getvalue(), hints, pages, self._optional, self._lost_parts
        )

    def _include(self, link: Relationship) -> Relationship | None:
        """Add a link's target, and all that it needs. Return the link as it must be written."""
        part = link.target
        if link.is_external or part in self._parts:
            return link
        data = self._optional_part(link) if link.kind in OPTIONAL else self._content(part)
        if data is None:
            if link.kind != "image":
                return None
            self._parts[BLANK_PART] = BLANK_PNG
            return replace(link, target=BLANK_PART)
        self._parts[part] = data
        if link.kind not in ("image", "font"):
            self._modules |= {
                module for module, signs in MODULE_SIGNS.items() if any(s in data for s in signs)
            }
            followed = (self._include(each) for each in self._links_in_use(part, data))
            self._write_links(part, [each for each in followed if each])
        return link

    def _content(self, part: str) -> bytes:
        return self._rewritten.get(part) or self.package.read(part)

    def _optional_part(self, link: Relationship) -> bytes | None:
        if link.target in self._document.omit:
            return None
        try:
            data: bytes | None = self._content(link.target)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            data = None
        if data and link.kind == "image":
            data = browser_ready(data, self._document)
        if data:
            self._optional.append(link.target)
        self._lost_parts |= not data
        return data or None

    def _links_in_use(self, part: str, data: bytes) -> list[Relationship]:
        links = self._links[part] if part in self._links else self.package.relationships(part)
        links = [link for link in links if link.kind not in UNSEEN]
        if not any(link.kind in NAMED for link in links):
            return links
        named = set(ATTRIBUTE_VALUE.findall(data))
        return [link for link in links if link.kind not in NAMED or link.id.encode() in named]

    def _write_links(self, part: str, links: list[Relationship]) -> None:
        root = etree.Element(f"{{{NAMESPACE}}}Relationships", nsmap={None: NAMESPACE})
        for link in links:
            attributes = {"Id": link.id, "Type": link.type, "Target": link.target}
            if link.is_external:
                attributes["TargetMode"] = "External"
            else:
                folder = posixpath.dirname(f"/{part}")
                attributes["Target"] = posixpath.relpath(f"/{link.target}", folder)
            etree.SubElement(root, f"{{{NAMESPACE}}}Relationship", attributes)
        if links or part == self.main:
            self._parts[relationships_part(part)] = etree.tostring(root)
