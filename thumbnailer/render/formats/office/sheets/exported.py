"""Guards against what LibreOffice gets wrong in a workbook that it exports."""

from lxml import etree

from ....errors import ErrorCode, Fault, RenderError
from ....messages import SHEET_STATES
from ....toolkit.xml import remove
from ..package import Package

# LibreOffice gives these for a function that it lacks, so they may not be what Excel shows.
DOUBTFUL_ERRORS = ("#NAME?", "#VALUE!")


def hidden_places(package: Package, count: int) -> set[int]:
    """Return the places of the sheets that were hidden, because the export reveals the active one.

    `count` is how many sheets the workbook has now.
    """
    if not package.file.is_converted:
        return set()
    states = package.read(SHEET_STATES).split()
    if len(states) != count:
        message = "LibreOffice changed the workbook's sheets, so a hidden one might show."
        raise RenderError(ErrorCode.UNSUPPORTED, message, fault=Fault.ENGINE)
    return {place for place, state in enumerate(states) if state != b"visible"}


def blank_uncalculated(package: Package, sheet: etree._Element) -> None:
    for cell in sheet.iterfind("{*}sheetData/{*}row/{*}c"):
        if is_uncalculated(cell):
            remove_value(cell)
            package.file.lose("missing", 0)


def is_uncalculated(cell: etree._Element) -> bool:
    return cell.get("t") == "e" and cell.findtext("{*}v") in DOUBTFUL_ERRORS


def remove_value(cell: etree._Element) -> None:
    cell.attrib.pop("t", None)
    for value in cell.findall("{*}v"):
        remove(value)


def keep_bars_whole(package: Package, charts: list[str]) -> None:
    """LibreOffice starts an XLS chart's axis in the middle of a category, which cuts bars off."""
    for chart in charts:
        if b"barChart" in (xml := package.read(chart)):
            package.write(chart, xml.replace(b'"midCat"', b'"between"'))
