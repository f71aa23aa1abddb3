"""Which cells a sheet's charts, pictures and shapes cover."""

from copy import deepcopy

from lxml import etree

from ....toolkit.xml import integer, local_name, parse_xml, remove
from ..as_saved import AsSaved
from ..cells import Area
from ..package import Package
from .grid import Axis, Grid
from .rows import Sheet

ANCHORS = ("{*}twoCellAnchor", "{*}oneCellAnchor", "{*}absoluteAnchor")
EMU_PER_PIXEL = 9525


class Drawings:
    def __init__(self, sheet: Sheet, grid: Grid) -> None:
        package = sheet.package
        self._parts = {
            link.target: parse_xml(
                AsSaved(package).xml_of(link, package.open_xml(link.target).read())
            )
            for link in package.relationships(sheet.part)
            if link.kind == "drawing" and not link.is_external
        }
        for root in self._parts.values():
            for anchor in list(root.iter("{*}twoCellAnchor")):
                _keep_size(anchor)
        self._areas = {
            part: [_area_of(anchor, grid) for anchor in root.iter(*ANCHORS)]
            for part, root in self._parts.items()
        }
        self.areas = [area for areas in self._areas.values() for area in areas if area]

    def keep_only_those_in(self, shown: Area, excerpt: Package) -> None:
        for part, saved in self._parts.items():
            root = deepcopy(saved)
            for anchor, area in zip(list(root.iter(*ANCHORS)), self._areas[part], strict=True):
                if not (area and area.overlap(shown)):
                    remove(anchor)
            excerpt.write(part, root)


def _keep_size(anchor: etree._Element) -> None:
    """A picture that does not follow its cells must not stretch when we enlarge those."""
    place, end = anchor.find("{*}pic/{*}spPr/{*}xfrm"), anchor.find("{*}to")
    if anchor.get("editAs") not in ("oneCell", "absolute") or place is None or end is None:
        return
    size = {key: value for each in place.iterfind("{*}ext") for key, value in each.items()}
    if (
        integer(size.get("cx")) > 0
        and integer(size.get("cy")) > 0
        and not integer(place.get("rot"))
    ):
        namespace = f"{{{etree.QName(anchor).namespace}}}"
        anchor.replace(end, anchor.makeelement(f"{namespace}ext", size))
        anchor.tag = f"{namespace}oneCellAnchor"
        del anchor.attrib["editAs"]


def _area_of(anchor: etree._Element, grid: Grid) -> Area | None:
    """Return None for one that has been folded away with its rows or columns."""
    across = _stretch(anchor, grid.columns, "col", "x")
    down = _stretch(anchor, grid.rows, "row", "y")
    return across and down and Area(down[0], across[0], down[1], across[1])


def _stretch(anchor: etree._Element, axis: Axis, band: str, letter: str) -> tuple[int, int] | None:
    def corner(name: str) -> tuple[int, float]:
        place = min(max(1, integer(anchor.findtext(f"{{*}}{name}/{{*}}{band}")) + 1), axis.last)
        offset = integer(anchor.findtext(f"{{*}}{name}/{{*}}{band}Off")) / EMU_PER_PIXEL
        return place, axis.start(place) + offset

    def length(path: str, name: str) -> float:
        found = anchor.find(path)
        return 0 if found is None else integer(found.get(name)) / EMU_PER_PIXEL

    place, start = corner("from")
    start += length("{*}pos", letter)
    end = start + length("{*}ext", f"c{letter}")
    if local_name(anchor) == "twoCellAnchor":
        end = corner("to")[1]
        if not axis.size(place) and end - start < axis.usual / 4:
            return None
    first = min(axis.at(start), axis.last)
    return first, max(first, min(axis.at(end), axis.last))
