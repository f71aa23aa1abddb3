"""Writes a small, tidy package with only the parts that a cover can show."""

import io
import posixpath
import re
import zipfile
from collections.abc import Set
from itertools import chain

from lxml import etree

from ...toolkit.damage import DAMAGE
from ...toolkit.document import Document
from ...toolkit.xml import parse_xml, remove
from .package import CONTENT_TYPES, Package, Relationship, relationships_part
from .pictures import blank_png, browser_ready, named_by_content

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
    """A format rewrites and relinks parts. Then `collect` gathers what the main part needs."""

    def __init__(self, document: Document, usual_main: str) -> None:
        self.document = document
        self.package = Package(document.zip, usual_main)
        self.main = self.package.main
        self.modules: set[str] = set()
        self.has_lost_parts = False
        self._rewritten: dict[str, bytes] = {}
        self._links: dict[str, list[Relationship]] = {}
        self._parts: dict[str, bytes] = {}
        # The engine looks for the main part by its usual name. Word for the web uses another.
        self._names = {self.main: self.main if self.main.lower() == usual_main else usual_main}
        self._figure_holders: list[str] = []

    def rewrite(self, part: str, root: etree._Element) -> None:
        self._rewritten[part] = etree.tostring(root, encoding="UTF-8", xml_declaration=True)

    def relink(self, part: str, links: list[Relationship]) -> None:
        self._links[part] = links

    def collect(self) -> None:
        main = Relationship("rId1", f"{OFFICE_LINKS}/officeDocument", self.main)
        self._parts[CONTENT_TYPES] = self.package.read(CONTENT_TYPES)
        self._include(main)
        self._write_links("", [main])

    def figures(self) -> list[str]:
        """A name for each picture, chart and shape."""
        return [
            f"{part}#{index}"
            for part in self._figure_holders
            for index, _ in enumerate(parse_xml(self._parts[part]).iter(*FIGURES))
        ]

    def zipped(self, omitted: Set[str] = frozenset()) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for part, data in self._parts.items():
                if omitted and part in self._figure_holders:
                    root = parse_xml(data)
                    for index, figure in enumerate(list(root.iter(*FIGURES))):
                        if f"{part}#{index}" in omitted:
                            remove(figure)
                    data = etree.tostring(root)
                archive.writestr(self._names.get(part, part), data)
        return buffer.getvalue()

    def _include(self, link: Relationship) -> bool:
        """Add a link's target, and all that it needs. Return whether the link is still good."""
        part = link.target
        if link.is_external or part in self._parts:
            return True
        try:
            data = self._content(link)
        except DAMAGE:
            if link.kind not in OPTIONAL:
                raise
            data = None
        self.has_lost_parts |= data is None
        if link.kind == "image":
            data = data or blank_png()
            self._names[part] = named_by_content(part, data)
        if data is None:
            return False
        self._parts[part] = data
        if link.kind in HOLDS_FIGURES:
            self._figure_holders.append(part)
        if link.kind not in BINARY:
            self.modules |= {
                module for module, signs in MODULE_SIGNS.items() if any(s in data for s in signs)
            }
            self._write_links(part, list(filter(self._include, self._links_in_use(part, data))))
        return True

    def _content(self, link: Relationship) -> bytes | None:
        data = self._rewritten.get(link.target) or self.package.read(link.target)
        if link.kind == "image":
            return browser_ready(data, self.document)
        if link.kind in ("chart", "chartEx"):  # or the engine may draw a placeholder for it
            parse_xml(data)
        return data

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


def has_content(root: etree._Element) -> bool:
    """Whether a document or slide has any text, figure or imported fragment."""
    figures = root.iter("{*}drawing", "{*}pict", "{*}pic", "{*}graphicFrame", "{*}altChunk")
    texts = (each for each in root.iter("{*}t") if (each.text or "").strip())
    return any(True for _ in chain(figures, texts))
