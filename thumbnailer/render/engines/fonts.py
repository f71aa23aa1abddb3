"""Tells Chromium and LibreOffice which free font is nearest in width to each common one.

Fontconfig already knows the exact matches for Arial, Times, Courier, Calibri and Cambria.
"""

import re
import subprocess
from collections.abc import Iterator
from functools import cache, lru_cache
from pathlib import Path
from typing import BinaryIO

# Each key lists substitutes, of which the first that is installed is used. The last in each key is
# one that `doctor` requires.
SUBSTITUTES = {
    ("DejaVu Sans",): [
        "Verdana",
        "Lucida Sans",
        "Lucida Sans Unicode",
        "Lucida Grande",
        "Arial Black",
    ],
    ("Liberation Sans",): [
        *("Tahoma", "Trebuchet MS", "Segoe UI", "Segoe UI Light", "Segoe UI Semibold", "Aptos"),
        *("Microsoft Sans Serif", "MS Sans Serif", "Helvetica Neue", "Roboto", "Lato", "Arial MT"),
    ],
    ("Carlito",): [
        *("Calibri Light", "Candara", "Corbel", "Gill Sans", "Gill Sans MT", "Aptos Display"),
        *("Franklin Gothic Book", "Franklin Gothic Medium", "Myriad Pro", "Tw Cen MT"),
    ],
    ("Liberation Sans Narrow", "Nimbus Sans Narrow", "Carlito"): [
        "Arial Narrow",
        "Aptos Narrow",
        "Impact",
    ],
    ("URW Gothic", "Noto Sans"): ["Century Gothic", "Avenir", "Avenir Next", "Futura"],
    ("Comic Neue", "Noto Sans"): ["Comic Sans MS"],
    ("Gelasio", "Caladea"): ["Georgia", "Constantia"],
    ("P052", "Caladea"): ["Palatino", "Palatino Linotype", "Book Antiqua"],
    ("C059", "Noto Serif"): ["Century", "Century Schoolbook", "Rockwell"],
    ("URW Bookman", "DejaVu Serif"): ["Bookman Old Style", "Lucida Bright"],
    ("EB Garamond", "Liberation Serif"): [
        "Garamond",
        "Baskerville",
        "Minion Pro",
        "Goudy Old Style",
    ],
    ("Liberation Mono",): ["Consolas", "Lucida Console", "Menlo", "Monaco"],
    ("Noto Naskh Arabic",): ["Traditional Arabic", "Simplified Arabic", "Sakkal Majalla"],
}
# Chromium ignores a Fontconfig alias that it does not know itself, so this rule replaces the name
# outright.
RULE = """<match target="pattern">
  <test name="family" compare="eq" ignore-blanks="true"><string>{}</string></test>
  <edit name="family" mode="assign" binding="strong">{}</edit>
</match>"""
# Office's East Asian fonts make lines 1.3 times their size. Noto's make them 1.44, which takes two
# lines of a grid. LibreOffice takes a line's height from the first font that it is given, and any
# missing letter from the next, so a Latin font with lower lines goes first.
EAST_ASIAN = {
    ("Caladea", "Noto Serif CJK SC"): [
        *("SimSun", "宋体", "NSimSun", "新宋体", "STSong", "华文宋体", "STZhongsong", "华文中宋"),
        *("FangSong", "仿宋", "FangSong_GB2312", "仿宋_GB2312", "STFangsong", "华文仿宋"),
        *("KaiTi", "楷体", "KaiTi_GB2312", "楷体_GB2312", "STKaiti", "华文楷体"),
        *("STXingkai", "华文行楷", "LiSu", "隶书"),
    ],
    ("Carlito", "Noto Sans CJK SC"): ["SimHei", "黑体", "DengXian", "等线", "YouYuan", "幼圆"],
    ("Caladea", "Noto Serif CJK TC"): [
        *("PMingLiU", "新細明體", "MingLiU", "細明體", "DFKai-SB", "標楷體"),
    ],
    ("Caladea", "Noto Serif CJK JP"): ["MS Mincho", "ＭＳ 明朝", "MS PMincho", "ＭＳ Ｐ明朝"],
    ("Carlito", "Noto Sans CJK JP"): [
        *("MS Gothic", "ＭＳ ゴシック", "MS PGothic", "ＭＳ Ｐゴシック"),
    ],
    ("Caladea", "Noto Serif CJK KR"): ["Batang", "바탕", "Gungsuh", "궁서"],
    ("Carlito", "Noto Sans CJK KR"): ["Gulim", "굴림", "Dotum", "돋움"],
}
PATTERN = re.compile(r"[A-Za-z ]{1,40}(:bold)?(:italic)?")
COLLECTION, FIRST_FACE_AT = b"ttcf", 12


def write_font_substitutes(home: Path, *, is_for_libreoffice: bool = False) -> None:
    """Write the rules where a process that has this folder as its home will find them."""
    (path := home / ".config/fontconfig/fonts.conf").parent.mkdir(parents=True)
    path.write_text(_substitution_rules(is_for_libreoffice), encoding="utf-8")


def installed_families() -> set[str]:
    return set(re.split("[,\n]", _fontconfig("fc-list", "--format=%{family}\n")))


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
def _substitution_rules(is_for_libreoffice: bool) -> str:
    installed = installed_families()
    chosen = [
        ([choice for choice in choices if choice in installed][:1], families)
        for choices, families in SUBSTITUTES.items()
    ]
    if is_for_libreoffice:
        chosen += [
            (list(pair), names) for pair, names in EAST_ASIAN.items() if installed >= {*pair}
        ]
    rules = (
        RULE.format(family, "".join(f"<string>{name}</string>" for name in substitutes))
        for substitutes, families in chosen
        for family in families
        if substitutes and family not in installed
    )
    return f"<fontconfig>{''.join(rules)}</fontconfig>"


@lru_cache(maxsize=256)
def _match(pattern: str) -> str:
    return _fontconfig("fc-match", "--format=%{index} %{file}", pattern)


def _fontconfig(*command: str) -> str:
    try:
        return subprocess.check_output(command).decode(errors="surrogateescape")
    # `doctor` reports these two. Any other error may pass, so its answer must not be cached.
    except (FileNotFoundError, subprocess.CalledProcessError):
        return ""
