"""Works out conditional formats over their whole ranges, of which the engine sees only a part."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from copy import deepcopy

from lxml import etree

from ....toolkit.xml import integer, number, remove
from ..cells import Area, address, area_of
from ..package import Package
from .references import areas_read
from .rows import TRUE, Sheet
from .values import Value, values_within

CHOOSE_CELLS = ("top10", "aboveAverage", "duplicateValues", "uniqueValues")
SCALES = ("dataBar", "colorScale", "iconSet")
# Reading a sheet of this size takes a few seconds.
MAX_SHEET_BYTES = 64 * 2**20
EXCEL_2006 = "http://schemas.microsoft.com/office/excel/2006/main"


def reads_of_rules(
    sheet: etree._Element, seen: Callable[[Area], list[Area]], names: Mapping[str, str]
) -> Iterator[tuple[etree._Element, str, set[tuple[str | None, Area]]]]:
    """Drop the rules that do not show. Yield the others, their formulas, and what those read."""
    for rule in list(sheet.iter("{*}cfRule")):
        areas = _areas(rule)
        parts = [part for area in areas for part in seen(area)]
        if not parts:
            remove(rule)
            continue
        formula = " ".join(each.text or "" for each in rule.iter("{*}formula", "{*}f"))
        row, column = areas[0][:2]
        shifts = {
            Area(part.top - row, part.left - column, part.bottom - row, part.right - column)
            for part in parts
        }
        reads = {read for shift in shifts for read in areas_read(formula, names, shift)}
        yield rule, formula, reads


def work_out_ranges(
    package: Package, root: etree._Element, sheet: Sheet, shown: list[Area]
) -> None:
    """A rule that cannot be worked out is left out, and the page is then incomplete."""
    kinds = CHOOSE_CELLS + SCALES
    ranged = {rule: _areas(rule) for rule in root.iter("{*}cfRule") if rule.get("type") in kinds}
    wanted = [area for areas in ranged.values() for area in areas]
    is_too_long = sheet.package.size(sheet.part) > MAX_SHEET_BYTES and any(
        area.bottom > max(each.bottom for each in shown) for area in wanted
    )
    for rule, areas in ranged.items():
        if is_too_long:
            package.file.lose("limit", share=0)
            remove(rule)
        elif rule.get("type") in SCALES:
            _fix_scale(rule, _numbers(values_within(sheet, areas, wanted)))
        else:
            is_chosen = _test_for(rule, values_within(sheet, areas, wanted))
            parts = [part for area in areas for each in shown if (part := area.overlap(each))]
            own = values_within(sheet, parts, wanted)
            _apply_only_to(rule, [cell for cell, value in own.items() if is_chosen(value)])


def _areas(rule: etree._Element) -> list[Area]:
    """Excel 2010's own rules state their range in an element, and older ones in an attribute."""
    holder = rule.getparent()
    assert holder is not None
    stated = (holder.get("sqref") or holder.findtext("{*}sqref", "")).split()
    return [area_of(each) for each in stated]


def _numbers(values: dict[tuple[int, int], Value]) -> list[float]:
    return sorted(value for value in values.values() if isinstance(value, float))


def _test_for(
    rule: etree._Element, values: dict[tuple[int, int], Value]
) -> Callable[[Value], bool]:
    kind = rule.get("type")
    if kind in ("duplicateValues", "uniqueValues"):
        counts = Counter(values.values())
        return lambda value: (counts[value] > 1) == (kind == "duplicateValues")
    numbers = _numbers(values) or [0.0]
    if kind == "top10":
        rank, sign = integer(rule.get("rank"), 10), -1 if rule.get("bottom") in TRUE else 1
        rank = len(numbers) * rank // 100 if rule.get("percent") in TRUE else rank
        limit, is_included = numbers[::-sign][: max(1, rank)][-1], True
    else:
        sign = 1 if rule.get("aboveAverage", "1") in TRUE else -1
        spread = integer(rule.get("stdDev")) and statistics.pstdev(numbers)
        limit = statistics.fmean(numbers) + sign * integer(rule.get("stdDev")) * spread
        is_included = rule.get("equalAverage") in TRUE
    return lambda value: (
        isinstance(value, float)
        and (sign * value > sign * limit or (is_included and value == limit))
    )


def _apply_only_to(rule: etree._Element, cells: list[tuple[int, int]]) -> None:
    """Make it a rule of its own, which always holds, on just these cells."""
    holder = rule.getparent()
    assert holder is not None
    if cells and holder.get("sqref"):
        own = holder.makeelement(holder.tag, sqref=" ".join(address(*cell) for cell in cells))
        holder.addnext(own)
        own.append(copy := deepcopy(rule))
        copy.set("type", "expression")
        etree.SubElement(copy, f"{{{etree.QName(rule).namespace}}}formula").text = "1=1"
    remove(rule)


def _fix_scale(rule: etree._Element, numbers: list[float]) -> None:
    """State as a number each threshold that depends on the range."""
    for threshold in rule.iter("{*}cfvo") if numbers else ():
        share = number(threshold.get("val") or threshold.findtext("{*}f"), 0) / 100
        least, most = numbers[0], numbers[-1]
        fixed = {
            "min": least,
            "max": most,
            "autoMin": min(0, least),
            "autoMax": max(0, most),
            "percent": least + share * (most - least),
            "percentile": _percentile(numbers, share),
        }.get(threshold.get("type", ""))
        if fixed is not None:
            _set_threshold(threshold, fixed)


def _percentile(numbers: list[float], share: float) -> float:
    place, fraction = divmod(min(max(share, 0), 1) * (len(numbers) - 1), 1)
    below, above = numbers[int(place)], numbers[min(int(place) + 1, len(numbers) - 1)]
    return below + fraction * (above - below)


def _set_threshold(threshold: etree._Element, value: float) -> None:
    threshold.set("type", "num")
    if next(threshold.iterancestors("{*}extLst"), None) is None:
        threshold.set("val", repr(value))
    else:
        del threshold[:]
        etree.SubElement(threshold, f"{{{EXCEL_2006}}}f").text = repr(value)
