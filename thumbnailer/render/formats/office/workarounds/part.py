"""The part that a workaround works on, and helpers for writing markup into it."""

from contextlib import AbstractContextManager
from dataclasses import dataclass

from lxml import etree
from PIL import Image

from ....toolkit.xml import attribute, integer, local_name, parse_xml
from ..package import OFFICE_LINKS, Package
from ..paragraph_marks import mark_of
from ..pictures import encoded

OPEN_XML = "http://schemas.openxmlformats.org"
PREFIXES = {
    "r": OFFICE_LINKS,
    "w": f"{OPEN_XML}/wordprocessingml/2006/main",
    "p": f"{OPEN_XML}/presentationml/2006/main",
    "a": f"{OPEN_XML}/drawingml/2006/main",
    "pic": f"{OPEN_XML}/drawingml/2006/picture",
    "wp": f"{OPEN_XML}/drawingml/2006/wordprocessingDrawing",
    "xdr": f"{OPEN_XML}/drawingml/2006/spreadsheetDrawing",
    "v": "urn:schemas-microsoft-com:vml",
    "wps": "http://schemas.microsoft.com/office/word/2010/wordprocessingShape",
}
XMLNS = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in PREFIXES.items())
# The EMU is Office's unit of length.
EMU_PER_PIXEL = 9525
Size = tuple[int, int]


@dataclass
class Part:
    package: Package
    name: str
    root: etree._Element

    def all(self, *names: str) -> list[etree._Element]:
        return list(self.root.iter(*(f"{{*}}{name}" for name in names)))

    def target(self, element: etree._Element | None, name: str) -> str | None:
        """Return the part that an element's attribute links to."""
        id = "" if element is None else attribute(element, name)
        return self.package.targets(self.name).get(id)

    def losses_at(self, element: etree._Element) -> AbstractContextManager[None]:
        return self.package.losses_at(mark_of(element))

    def add_picture(self, image: Image.Image) -> str:
        return self.package.add(self.name, "image", "png", encoded(image)).id

    def link_picture(self, picture: str) -> str:
        return self.package.link(self.name, "image", picture).id


def parse_own_xml(source: str) -> etree._Element:
    """Parse an element that we wrote, which may use `PREFIXES`. It must contain no text from the
    file.
    """
    return parse_xml(f"<holder {XMLNS}>{source}</holder>".encode())[0]


def picture_markup(prefix: str, id: str, size: Size, crop: str = "", name: str = "") -> str:
    """A picture as Word (`pic`), a slide (`p`) or a sheet (`xdr`) writes it."""
    return (
        f'<{prefix}:pic><{prefix}:nvPicPr><{prefix}:cNvPr id="0" name="{name}"/>'
        f'<{prefix}:cNvPicPr/></{prefix}:nvPicPr><{prefix}:blipFill><a:blip r:embed="{id}"/>'
        f"<a:srcRect {crop}/><a:stretch><a:fillRect/></a:stretch></{prefix}:blipFill>"
        f"<{prefix}:spPr><a:xfrm>"
        f'<a:off x="0" y="0"/><a:ext cx="{size[0]}" cy="{size[1]}"/></a:xfrm>'
        f'<a:prstGeom prst="rect"/></{prefix}:spPr></{prefix}:pic>'
    )


def size_of(extent: etree._Element | None, default: Size) -> Size:
    size = (0, 0) if extent is None else (integer(extent.get("cx")), integer(extent.get("cy")))
    return size if min(size) > 0 else default


def fill_of(shape: etree._Element) -> etree._Element | None:
    """A picture keeps its fill beside its properties, and a shape among them."""
    children = [*shape.iterfind("{*}blipFill"), *shape.iterfind("{*}spPr/*")]
    return next((child for child in children if local_name(child).endswith("Fill")), None)


def replace(old: etree._Element, *new: etree._Element) -> None:
    if (parent := old.getparent()) is not None:
        place = parent.index(old)
        parent[place : place + 1] = new
