"""Tells Chromium and LibreOffice which font to use for one that is not installed.

Fontconfig already knows the exact matches for Arial, Times and Courier. The package carries free
fonts and stand-ins for the rest, which scripts/font_table.py lists.
"""

import json
import os
import re
import shutil
import stat
import subprocess
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO
from xml.sax.saxutils import escape

ASSETS = Path(__file__).with_name("assets")
FONTS = ASSETS / "fonts"
# These are near enough to a font that the package carries or `doctor` requires.
SUBSTITUTES = {
    "Liberation Sans": [
        *("Microsoft Sans Serif", "MS Sans Serif", "Helvetica Neue", "Arial MT"),
        "Arial Unicode MS",
    ],
    "Carlito": ["Franklin Gothic Book", "Franklin Gothic Medium"],
    "Liberation Serif": ["Minion Pro"],
    "Liberation Mono": ["Lucida Console", "Menlo", "Monaco"],
    "Oswald": ["Impact"],
    "Noto Naskh Arabic": ["Traditional Arabic", "Simplified Arabic", "Sakkal Majalla"],
}
# Any other font that has one of these in its name is narrow, and text would wrap in a usual one.
NARROW = {"Narrow": "Roboto Condensed", "Cond": "Antonio", "Compressed": "Antonio"}
# Chromium ignores a Fontconfig alias that it does not know itself, so this rule replaces the name
# outright.
RULE = """<match target="pattern">{}
  <edit name="family" mode="assign" binding="strong">{}</edit>
</match>"""
TEST = (
    '<test name="family" qual="first" compare="{}" ignore-blanks="true"><string>{}</string></test>'
)
PATTERN = re.compile(r"[A-Za-z ]{1,40}(:bold)?(:italic)?")
COLLECTION, FIRST_FACE_AT = b"ttcf", 12


def write_font_settings(home: Path, engine: str) -> None:
    """Write them where a process that has this folder as its home will find them."""
    rules, fonts = _substitution_rules(engine), FONTS
    # Under root the engines run as `nobody`, who cannot read a package that is in root's home.
    # Where there are no mount namespaces, LibreOffice too would silently use other fonts.
    if os.geteuid() == 0 and not all(each.stat().st_mode & stat.S_IXOTH for each in FONTS.parents):
        fonts = shutil.copytree(FONTS, home / "fonts")
    shared_cache = os.path.expanduser("~/.cache/fontconfig")
    places = f"<dir>{escape(str(fonts))}</dir><cachedir>{escape(shared_cache)}</cachedir>"
    (path := home / ".config/fontconfig/fonts.conf").parent.mkdir(parents=True)
    path.write_text(f"<fontconfig>{places}{rules}</fontconfig>", encoding="utf-8")


def installed_families() -> set[str]:
    """Those of the package count too. Listing them caches them, which spares each engine a scan."""
    environment = os.environ | {"XDG_DATA_HOME": str(ASSETS)}
    listed = _fontconfig("fc-list", "--format=%{family}\n", environment=environment)
    return set(re.split("[,\n]", listed))


def find_font(pattern: str) -> tuple[Path, int] | None:
    """Return the file and the face that best match a pattern such as `Carlito:bold`."""
    if not (PATTERN.fullmatch(pattern) and (found := _match(pattern))):
        return None
    face, _, path = found.partition(" ")
    return Path(path), int(face) & 0xFFFF


def read_font(file: BinaryIO, face: int, piece_bytes: int) -> Iterator[bytes]:
    """Yield the font with that face put first, and close it. A CJK font has 20 MB."""
    with file:
        start = bytearray(file.read(piece_bytes))
        if start.startswith(COLLECTION):
            at = FIRST_FACE_AT + 4 * face
            start[FIRST_FACE_AT : FIRST_FACE_AT + 4] = start[at : at + 4]
        yield bytes(start)
        yield from iter(lambda: file.read(piece_bytes), b"")


@cache
def _substitution_rules(engine: str) -> str:
    installed = installed_families()
    chosen = {name: [family] for family, names in SUBSTITUTES.items() for name in names}
    chosen |= json.loads((ASSETS / f"{engine}.json").read_text())
    rules = [
        _rule([("eq", name)], families)
        for name, families in chosen.items()
        if name not in installed and families[0] in installed
    ]
    for word, family in NARROW.items():
        real = [("not_eq", name) for name in installed if word.lower() in name.lower()]
        rules.append(_rule([("contains", word), *real], [family]))
    return "".join(rules)


def _rule(tests: list[tuple[str, str]], families: list[str]) -> str:
    return RULE.format(
        "".join(TEST.format(comparison, escape(name)) for comparison, name in tests),
        "".join(f"<string>{family}</string>" for family in families),
    )


@lru_cache(maxsize=256)
def _match(pattern: str) -> str:
    return _fontconfig("fc-match", "--format=%{index} %{file}", pattern)


def _fontconfig(*command: str, environment: dict[str, str] | None = None) -> str:
    try:
        return subprocess.check_output(command, env=environment).decode(errors="surrogateescape")
    # `doctor` reports these two. Any other error may pass, so its answer must not be cached.
    except (FileNotFoundError, subprocess.CalledProcessError):
        return ""
