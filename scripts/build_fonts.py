"""Builds the fonts that the wheel carries, from those of npm and the table in font_table.py."""

import json
import shutil
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from font_table import FREE, IDEOGRAPHS, SAMPLE, STAND_INS, StandIn
from fontTools.ttLib import TTCollection, TTFont

OUT = Path("thumbnailer/render/engines/assets")
STYLES = {
    "Regular": "400Regular",
    "Italic": "400Regular_Italic",
    "Bold": "700Bold",
    "Bold Italic": "700Bold_Italic",
}
WEIGHTS = ["Thin", "ExtraLight", "Light", "Medium", "SemiBold", "ExtraBold", "Black"]
# A font must have at least one character.
RARE_SIGN = ord("¤")
# As it starts, LibreOffice reads all of a collection's faces again for each one of them.
FACES_IN_A_FILE = 3
BOLD_IN_WINDOWS, BOLD_ON_MACS = 0x20, 1
COPYRIGHT, LICENCE, LICENCE_ADDRESS = 0, 13, 14


def package_of(family: str) -> Path:
    return Path("node_modules/@expo-google-fonts", family.lower().replace(" ", "-"))


def faces_of(family: str) -> Iterator[tuple[str, Path]]:
    for style, folder in STYLES.items():
        yield from ((style, path) for path in package_of(family).glob(f"{folder}/*.ttf"))


def mean_advance(path: Path) -> float:
    font = TTFont(path, lazy=True)
    glyphs, metrics = font.getBestCmap(), font["hmtx"]
    return sum(metrics[glyphs[ord(letter)]][0] for letter in SAMPLE) / len(SAMPLE)


def made_from(path: Path, advance: float, style: str, row: StandIn, family: str) -> TTFont:
    """Another size of em scales every glyph, so the stand-ins of one base share their outlines."""
    font = TTFont(path, recalcBBoxes=False, recalcTimestamp=False)
    units = round(1000 * advance / (row.bold_width if "Bold" in style else row.width))
    # A base that was designed to match, as Carlito was for Calibri, is more exact than our table.
    if row.base == IDEOGRAPHS or abs(units / font["head"].unitsPerEm - 1) < 0.003:
        units = font["head"].unitsPerEm
    ascent, descent = round(row.ascent * units / 1000), round(row.descent * units / 1000)
    lines, windows, names = font["hhea"], font["OS/2"], font["name"]
    font["head"].unitsPerEm = units
    lines.ascent = windows.sTypoAscender = windows.usWinAscent = ascent
    lines.descent = windows.sTypoDescender = -descent
    windows.usWinDescent, lines.lineGap, windows.sTypoLineGap = descent, 0, 0
    for table in () if row.has_letters else font["cmap"].tables:
        table.cmap = {code: glyph for code, glyph in table.cmap.items() if code == RARE_SIGN}
    windows.usWeightClass = 700 if "Bold" in style else 400
    if "Bold" not in style:
        windows.fsSelection &= ~BOLD_IN_WINDOWS
        font["head"].macStyle &= ~BOLD_ON_MACS
    # The Open Font License has a changed font keep its notices and take a new name.
    names.names = [
        name for name in names.names if name.nameID in (COPYRIGHT, LICENCE, LICENCE_ADDRESS)
    ]
    full = f"{family} {style}"
    for number, text in {1: family, 2: style, 3: full, 4: full, 6: full.replace(" ", "")}.items():
        names.setName(text, number, 3, 1, 0x409)
    return font


def main() -> None:
    shutil.rmtree(OUT, ignore_errors=True)
    (OUT / "fonts").mkdir(parents=True)
    substitutes: dict[str, dict[str, list[str]]] = {"chromium": {}, "libreoffice": {}}
    collections = defaultdict[Path, list[TTFont]](list)
    for family, others in FREE.items():
        for _, path in faces_of(family):
            shutil.copy(path, OUT / "fonts")
        names = [*others, *(f"{family} {weight}" for weight in WEIGHTS)]
        for of_engine in substitutes.values():
            of_engine |= {name: [family] for name in names}
    for number, row in enumerate(STAND_INS, 1):
        family, faces = f"Thumbnailer Stand-in {number}", dict(faces_of(row.base))
        for engine in row.engines:
            substitutes[engine] |= {name: [family, *filter(None, [row.rest])] for name in row.names}
        if row.is_heavy:
            faces |= {"Regular": faces["Bold"], "Italic": faces["Bold Italic"]}
        for style, path in faces.items():
            # An italic is scaled as its upright face is.
            advance = mean_advance(faces["Bold" if "Bold" in style else "Regular"])
            collections[path].append(made_from(path, advance, style, row, family))
    batches = (
        fonts[start : start + FACES_IN_A_FILE]
        for fonts in collections.values()
        for start in range(0, len(fonts), FACES_IN_A_FILE)
    )
    for number, fonts in enumerate(batches, 1):
        collection = TTCollection()
        collection.fonts = fonts
        collection.save(OUT / f"fonts/stand-ins-{number}.ttc")
    for engine, of_engine in substitutes.items():
        (OUT / f"{engine}.json").write_text(json.dumps(of_engine))


main()
