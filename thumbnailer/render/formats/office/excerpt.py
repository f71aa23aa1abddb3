"""Writes a small, tidy package with only the parts that a page can show."""

import io
import posixpath
import re
import zipfile
from collections.abc import Callable, Iterator, Set
from contextlib import suppress
from itertools import chain

from lxml import etree

from ...toolkit.browser import Hints, TabDocument
from ...toolkit.damage import DAMAGE
from ...toolkit.input_file import InputFile
from ...toolkit.xml import parse_xml, remove
from .as_saved import AsSaved
from .package import CONTENT_TYPES, OFFICE_LINKS, Package, Relationship, relationships_part
from .pictures import blank_png, browser_ready, extension_of

WorkAround = Callable[[Package, Relationship, bytes], bytes]

NAMESPACE = "http://schemas.openxmlformats.org/package/2006/relationships"
# This is the name of each picture that a workaround has made from something with text.
PICTURED_TEXT = "_thumbnailer_text"

# Parts with these kinds of relationship never show on a page.
UNSEEN = {
    *("audio", "video", "media", "oleObject", "package", "control", "vbaProject", "hdphoto"),
    *("comments", "commentsExtended", "commentsIds", "commentsExtensible", "commentAuthors"),
    *("threadedComment", "authors", "people", "person", "notesSlide", "notesMaster"),
    *("handoutMaster", "customXml", "glossaryDocument", "printerSettings", "calcChain"),
    *("pivotCacheRecords", "externalLink", "connections", "queryTable", "powerPivotData"),
    *("webSettings", "stylesWithEffects", "viewProps", "tags", "customProperty", "ctrlProp"),
    *("aFChunk", "sheetMetadata", "richValueRel", "rdRichValueWebImage", "cellImage"),
}
# These show only if the XML of the part that links to them names their id.
NAMED = {
    *("image", "chart", "chartEx", "hyperlink", "header", "footer", "slide"),
    *("diagramData", "diagramLayout", "diagramQuickStyle", "diagramColors"),
}
# If one of these is damaged, a page is still worth having without it.
OPTIONAL = {"image", "chart", "chartEx", "diagramDrawing", "font"}
# The engine looks for these by their usual names, beside the main part.
FIXED_NAMES = {"styles", "sharedStrings", "numbering", "settings", "footnotes", "endnotes"}

# The elements that can be left out, one by one, when the engine fails, and then the kinds of part
# that have them.
FIGURES = [
    *("{*}drawing", "{*}pict", "{*}object", "{*}pic", "{*}graphicFrame", "{*}sp", "{*}bg"),
    *("{http://schemas.openxmlformats.org/drawingml/2006/main}blipFill", "{*}oMath"),
]
HOLDS_FIGURES = {
    *("officeDocument", "header", "footer", "footnotes", "endnotes", "drawing", "chart"),
    *("slide", "slideLayout", "slideMaster"),
}

# The engine's optional modules, and the markup that needs each. Without its module such content
# vanishes, but each module takes time to load.
MODULE_MARKERS = {
    "math": (b":oMath",),
    "threeD": (b"3DChart", b"surfaceChart"),
    "chartEx": (b"plotAreaRegion",),
    "regionMap": (b'"regionMap"',),
}
ATTRIBUTE_VALUE = re.compile(
    rb"""(?:id|embed|link|pict|href|blip|dm|lo|qs|cs)\s*=\s*["']([^"']+)"""
)


def has_content(holder: etree._Element) -> bool:
    """Whether a document, slide or paragraph has any text, figure or imported file."""
    figures = holder.iter("{*}drawing", "{*}pict", "{*}pic", "{*}graphicFrame", "{*}altChunk")
    texts = (text for text in holder.iter("{*}t") if (text.text or "").strip())
    return next(chain(figures, texts), None) is not None


class Excerpt:
    """The parts that `main` needs, as saved, with workarounds, and named as the engine expects."""

    def __init__(
        self, package: Package, main: str, usual_main: str, work_around: WorkAround
    ) -> None:
        self.modules: set[str] = set()
        self._package = package
        self._as_saved = AsSaved(package)
        self._work_around = work_around
        self._main = main
        self._folder = posixpath.dirname(usual_main)
        self._names = {"": "", main: usual_main}
        self._parts = {CONTENT_TYPES: package.open_xml(CONTENT_TYPES).read()}
        self._figure_holders: list[str] = []
        self._page_part = usual_main
        root_link = Relationship("rId1", f"{OFFICE_LINKS}/officeDocument", main)
        self._include(root_link)
        self._write_links("", [root_link])
        self._name_producer()

    @property
    def xml(self) -> bytes:
        """The document, slide or workbook, as the engine is given it."""
        return self._parts[self._page_part]

    def figures(self) -> dict[str, etree._Element]:
        """Return each picture, chart and shape, under a name."""
        return {
            f"{name}#{index}": figure
            for name in self._figure_holders
            for index, figure in enumerate(parse_xml(self._parts[name]).iter(*FIGURES))
        }

    def pictured_texts(self) -> list[etree._Element]:
        holders = (self._parts[name] for name in self._figure_holders)
        roots = (parse_xml(data) for data in holders if PICTURED_TEXT.encode() in data)
        path = f".//{{*}}cNvPr[@name='{PICTURED_TEXT}']"
        return [picture for root in roots for picture in root.iterfind(path)]

    def zipped(self, omitted: Set[str] = frozenset()) -> bytes:
        with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
            for name, data in self._parts.items():
                if omitted and name in self._figure_holders:
                    root = parse_xml(data)
                    for index, figure in enumerate(list(root.iter(*FIGURES))):
                        if f"{name}#{index}" in omitted:
                            remove(figure)
                    data = etree.tostring(root)
                archive.writestr(name, data)
        return buffer.getvalue()

    def open(
        self, file: InputFile, script: str, hints: Hints, omitted: Set[str] = frozenset()
    ) -> TabDocument:
        """Give it to the engine, without the figures that have these names."""
        hints = hints | {"modules": [*sorted(self.modules)]}
        return TabDocument(file, script, hints, self.zipped(omitted))

    def _name_producer(self) -> None:
        """Like Office, the engine chooses its defaults by the program that saved the file."""
        with suppress(*DAMAGE):
            for part in self._package.related("", "extended-properties"):
                root = self._package.xml(part)
                root[:] = list(root.iterchildren("{*}Application", "{*}AppVersion"))
                self._parts["docProps/app.xml"] = etree.tostring(root)

    def _include(self, link: Relationship) -> bool:
        """Add a link's target, and all that it needs. Return whether the link is still good."""
        part = link.target
        if link.is_external or self._names.get(part) in self._parts:
            return True
        try:
            data = self._content(link)
        except DAMAGE:
            if link.kind not in OPTIONAL:
                raise
            self._package.file.lose("damage")
            if link.kind != "image":
                return False
            data = blank_png()
        name = self._names.setdefault(part, self._name_for(link, data))
        self._parts[name] = data
        if link.kind == "slide":
            self._page_part = name
        if link.kind in HOLDS_FIGURES:
            self._figure_holders.append(name)
        if link.kind not in ("image", "font"):
            self.modules |= {
                module
                for module, markers in MODULE_MARKERS.items()
                if any(marker in data for marker in markers)
            }
            self._write_links(part, list(self._included_links(part, data)))
        return True

    def _included_links(self, part: str, data: bytes) -> Iterator[Relationship]:
        for link in self._links_in_use(part, data):
            with self._package.losses_at(link.target if part == self._main else None):
                is_good = self._include(link)
            if is_good:
                yield link

    def _content(self, link: Relationship) -> bytes:
        if link.kind == "image":
            return browser_ready(self._package.read(link.target), self._package)
        if link.kind == "font":
            return self._package.read(link.target)
        data = self._package.open_xml(link.target).read()
        # Parsing raises if the chart is damaged. The engine might show a placeholder for it.
        if link.kind in ("chart", "chartEx"):
            parse_xml(data)
        return self._work_around(self._package, link, self._as_saved.xml_of(link, data))

    def _name_for(self, link: Relationship, data: bytes) -> str:
        part, number = link.target, len(self._names)
        if link.kind == "image":
            return f"{self._folder}/media/image{number}{extension_of(data, part)}"
        if link.kind in FIXED_NAMES:
            name = f"{self._folder}/{link.kind}.xml"
        else:
            inside = part.removeprefix(posixpath.dirname(self._main) + "/")
            name = f"{self._folder}/" + re.sub(r"[^\w./-]", "_", inside, flags=re.ASCII)
        return name if name not in self._parts else f"{name}.{number}.xml"

    def _links_in_use(self, part: str, data: bytes) -> list[Relationship]:
        links = [link for link in self._package.relationships(part) if link.kind not in UNSEEN]
        if not any(link.kind in NAMED for link in links):
            return links
        named = set(ATTRIBUTE_VALUE.findall(data))
        return [link for link in links if link.kind not in NAMED or link.id.encode() in named]

    def _write_links(self, part: str, links: list[Relationship]) -> None:
        name = self._names[part]
        root = etree.Element(f"{{{NAMESPACE}}}Relationships", nsmap={None: NAMESPACE})
        for link in links:
            attributes = {"Id": link.id, "Type": link.type, "Target": link.target}
            if link.is_external:
                attributes["TargetMode"] = "External"
            else:
                target = self._names[link.target]
                attributes["Target"] = posixpath.relpath(f"/{target}", f"/{name}/..")
            etree.SubElement(root, f"{{{NAMESPACE}}}Relationship", attributes)
        if links or part == self._main:
            self._parts[relationships_part(name)] = etree.tostring(root)
