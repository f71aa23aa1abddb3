"""Writes the colours that a Visio drawing's shapes take from its theme into the shapes themselves.

A cell that follows the theme holds only the word `Themed`, and LibreOffice leaves many of those
white or black.
"""

import colorsys
from dataclasses import dataclass

from lxml import etree

from ...toolkit.converting import with_entries
from ...toolkit.input_file import InputFile
from ...toolkit.xml import attribute, integer, local_name, number, serialise
from ..office.package import Package

Colour = tuple[float, ...]
WHITE, BLACK = (1.0, 1.0, 1.0), (0.0, 0.0, 0.0)
SCHEME_COLOURS = ("dk1", "lt1", *(f"accent{index}" for index in range(1, 7)), "bkgnd")
# From this number on, a shape's colour or style is one of those of the page's variant.
FIRST_OF_VARIANT = 100
# A shape has this number where it follows its page.
AS_THE_PAGE = 65534
TEXT_MUST_STAND_OUT, LEAST_CONTRAST = 2, 1 / 6
EMU_PER_INCH, WHOLE = 914_400, 100_000
MAX_STYLE_DEPTH = 16


def with_theme_applied(file: InputFile, *, has_later_pages: bool) -> InputFile:
    package = Package(file, "vsdx")
    themes = [package.xml(part) for part in package.related(package.main, "theme")]
    if not themes:
        return file
    drawing, changed = _Drawing(package), {}
    for listing in package.related(package.main, "pages"):
        pages = package.xml(listing).findall("{*}Page")
        # The thumbnail is the first page that is not a background, over its background.
        backgrounds = [page for page in pages if page.get("Background") == "1"]
        others = [page for page in pages if page not in backgrounds]
        for page in [*others[: None if has_later_pages else 1], *backgrounds]:
            part, settings = _target(package, listing, page), _cells(page.find("{*}PageSheet"))
            if part:
                root = package.xml(part)
                for shape in root.iter("{*}Shape"):
                    _apply(themes, settings, shape, drawing.cells_of(shape))
                changed[part] = serialise(root)
    return with_entries(file, changed)


def _target(package: Package, listing: str, entry: etree._Element) -> str | None:
    link = entry.find("{*}Rel")
    return None if link is None else package.targets(listing).get(attribute(link, "id"))


def _cells(sheet: etree._Element | None) -> dict[str, str]:
    """The values that a page, shape or style states, with those of its first run of text."""
    if sheet is None:
        return {}
    cells = [
        *sheet.iterfind("{*}Section[@N='Character']/{*}Row[1]/{*}Cell"),
        *sheet.iterfind("{*}Cell"),
    ]
    return {cell.get("N", ""): cell.get("V", "") for cell in cells}


class _Drawing:
    """Finds what shapes inherit from their masters and styles."""

    def __init__(self, package: Package) -> None:
        self._package = package
        sheets = package.xml(package.main).iterfind("{*}StyleSheets/{*}StyleSheet")
        self._styles = {sheet.get("ID"): (sheet, _cells(sheet)) for sheet in sheets}
        self._master_parts = {
            master.get("ID"): _target(package, listing, master)
            for listing in package.related(package.main, "masters")
            for master in package.xml(listing)
        }
        self._masters: dict[str, list[etree._Element]] = {}

    def cells_of(self, shape: etree._Element) -> dict[str, str]:
        """The cells that apply to a shape. `IsConnector` is among them if it is one."""
        cells: dict[str, str] = {}
        for sheet in [*self._master_of(shape), shape]:
            for kind in "Text", "Line", "Fill":
                cells |= self._style_cells(sheet.get(f"{kind}Style"), kind)
            cells |= _cells(sheet)
        return cells

    def _master_of(self, shape: etree._Element) -> list[etree._Element]:
        owners = (each for each in (shape, *shape.iterancestors()) if each.get("Master"))
        owner = next(owners, None)
        if owner is None or not (part := self._master_parts.get(owner.get("Master"))):
            return []
        if part not in self._masters:
            self._masters[part] = list(self._package.xml(part).iter("{*}Shape"))
        if id := shape.get("MasterShape"):
            return [each for each in self._masters[part] if each.get("ID") == id]
        return self._masters[part][:1] if owner is shape else []

    def _style_cells(self, id: str | None, kind: str) -> dict[str, str]:
        """A shape has three styles, and takes only the cells of one kind from each."""
        cells: dict[str, str] = {}
        for _ in range(MAX_STYLE_DEPTH):
            if id is None or id not in self._styles:
                break
            sheet, own = self._styles[id]
            cells = {name: value for name, value in own.items() if _kind_of(name) == kind} | cells
            if sheet.get("NameU") == "Connector":
                cells["IsConnector"] = "1"
            id = sheet.get(f"{kind}Style")
        return cells


def _kind_of(cell: str) -> str:
    return "Line" if cell.startswith("Line") else "Text" if cell == "Color" else "Fill"


@dataclass
class _QuickStyle:
    """What the theme gives one shape."""

    theme: etree._Element
    cells: dict[str, str]
    colour_variant: int
    style_variant: int

    def style(self, kind: str) -> etree._Element | None:
        """The theme's entry for the shape's `Fill`, `Line` or `Font`."""
        index = integer(self.cells.get(f"QuickStyle{kind}Matrix"))
        if index >= FIRST_OF_VARIANT:
            variant = self._nth(".//{*}variationStyleScheme", self.style_variant)
            entry = _child(variant, index % FIRST_OF_VARIANT)
            index = 0 if entry is None else integer(entry.get(f"{kind.lower()}Idx"))
        is_connector = "IsConnector" in self.cells
        scheme = "fmtConnectorScheme" if is_connector else "fmtScheme"
        path = {
            "Fill": f".//{{*}}{scheme}/{{*}}fillStyleLst/*",
            "Line": f".//{{*}}{scheme}/{{*}}lnStyleLst/*",
            "Font": f".//{{*}}{'connectorFontStyles' if is_connector else 'fontStyles'}/*",
        }[kind]
        return self._nth(path, index - 1)

    def colour(self, kind: str) -> Colour | None:
        """The colour of that entry. For a gradient, it is the mean of the stops."""
        if (style := self.style(kind)) is None:
            return None
        index = integer(self.cells.get(f"QuickStyle{kind}Color"))
        if index >= FIRST_OF_VARIANT:
            variant = self._nth(".//{*}variationClrScheme", self.colour_variant)
            own = _child(_child(variant, index % FIRST_OF_VARIANT), 0)
        else:
            own = self._named(SCHEME_COLOURS[index]) if 0 <= index < len(SCHEME_COLOURS) else None
        stated = style.iter("{*}srgbClr", "{*}schemeClr")
        stops = [colour for each in stated if (colour := self._resolved(each, own))]
        return tuple(sum(band) / len(stops) for band in zip(*stops, strict=True)) or None

    def text_colour(self) -> Colour | None:
        """A shape whose label lies on the page may ask for a colour that shows there."""
        colour = self.colour("Font")
        if not (colour and integer(self.cells.get("QuickStyleVariation")) & TEXT_MUST_STAND_OUT):
            return colour
        paper = _lightness(_rgb(self._named("bkgnd")) or WHITE)
        choices = (colour, self.colour("Fill"), self.colour("Line"), BLACK, WHITE)
        return next(
            each for each in choices if each and abs(_lightness(each) - paper) > LEAST_CONTRAST
        )

    def _nth(self, path: str, index: int) -> etree._Element | None:
        found = self.theme.findall(path)
        return found[index] if 0 <= index < len(found) else None

    def _named(self, name: str | None) -> etree._Element | None:
        scheme = self.theme.iterfind("{*}themeElements/{*}clrScheme//*")
        return next((_child(each, 0) for each in scheme if local_name(each) == name), None)

    def _resolved(self, stated: etree._Element, own: etree._Element | None) -> Colour | None:
        if local_name(stated) == "srgbClr":
            colour = _rgb(stated)
        else:
            colour = _rgb(own if stated.get("val") == "phClr" else self._named(stated.get("val")))
        for change in stated:
            colour = colour and _changed(
                colour, local_name(change), number(change.get("val")) / WHOLE
            )
        return colour


def _apply(
    themes: list[etree._Element], page: dict[str, str], shape: etree._Element, cells: dict[str, str]
) -> None:
    def setting(name: str) -> int:
        own = integer(cells.get(name), AS_THE_PAGE)
        return integer(page.get(name)) if own == AS_THE_PAGE else own

    if not (scheme := setting("ColorSchemeIndex")):
        return
    path = f"{{*}}themeElements/{{*}}clrScheme//{{*}}schemeID[@schemeEnum='{scheme}']"
    theme = next((each for each in themes if each.find(path) is not None), themes[0])
    quick = _QuickStyle(
        theme, cells, setting("VariationColorIndex"), setting("VariationStyleIndex")
    )
    values: dict[str, str] = {}
    if fill := quick.colour("Fill"):
        values |= {"FillForegnd": _hex(fill), "FillPattern": "1"}
    if (line := quick.style("Line")) is not None and (colour := quick.colour("Line")):
        weight = str(integer(line.get("w")) / EMU_PER_INCH)
        values |= {"LineColor": _hex(colour), "LineWeight": weight, "LinePattern": "1"}
    for name, value in values.items():
        if cells.get(name) == "Themed":
            _set_cell(shape, name, value)
    if cells.get("Color") == "Themed" and (colour := quick.text_colour()):
        _set_text_colour(shape, _hex(colour))


def _set_text_colour(shape: etree._Element, colour: str) -> None:
    section = shape.find("{*}Section[@N='Character']")
    if section is None:
        section = _new_child(shape, "Section", len(shape.findall("{*}Cell")), N="Character")
        _new_child(section, "Row", 0, IX="0")
    for row in section:
        if _cells(row).get("Color", "Themed") == "Themed":
            _set_cell(row, "Color", colour)


def _set_cell(holder: etree._Element, name: str, value: str) -> None:
    for old in holder.findall(f"{{*}}Cell[@N='{name}']"):
        holder.remove(old)
    _new_child(holder, "Cell", len(holder.findall("{*}Cell")), N=name, V=value)


def _new_child(parent: etree._Element, name: str, place: int, **attributes: str) -> etree._Element:
    child = etree.SubElement(parent, etree.QName(etree.QName(parent).namespace, name), attributes)
    parent.insert(place, child)
    return child


def _child(parent: etree._Element | None, index: int) -> etree._Element | None:
    return parent[index] if parent is not None and index < len(parent) else None


def _rgb(stated: etree._Element | None) -> Colour | None:
    try:
        bands = (
            b"" if stated is None else bytes.fromhex(stated.get("lastClr") or stated.get("val", ""))
        )
    except ValueError:
        return None
    return tuple(band / 255 for band in bands) if len(bands) == 3 else None


def _changed(colour: Colour, change: str, amount: float) -> Colour:
    amount = min(max(amount, 0), 10)
    hue, lightness, saturation = colorsys.rgb_to_hls(*colour)
    match change:
        # Office shades and tints in linear light.
        case "shade":
            colour = tuple((band**2.2 * amount) ** (1 / 2.2) for band in colour)
        case "tint":
            colour = tuple((1 - (1 - band**2.2) * min(amount, 1)) ** (1 / 2.2) for band in colour)
        case "lumMod":
            colour = colorsys.hls_to_rgb(hue, min(1, lightness * amount), saturation)
        case "lumOff":
            colour = colorsys.hls_to_rgb(hue, min(1, lightness + amount), saturation)
        case "satMod":
            colour = colorsys.hls_to_rgb(hue, lightness, min(1, saturation * amount))
    return tuple(min(max(round(band, 6), 0), 1) for band in colour)


def _lightness(colour: Colour) -> float:
    return (max(colour) + min(colour)) / 2


def _hex(colour: Colour) -> str:
    return "#" + bytes(round(255 * band) for band in colour).hex()
