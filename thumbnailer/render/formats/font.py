"""A font, drawn as a specimen of its name and some of its letters."""

import io
import struct
from itertools import chain, islice

from PIL import ImageDraw, ImageFont

from ..errors import ErrorCode, RenderError
from ..toolkit.cover import Cover
from ..toolkit.damage import Damaged, decoding
from ..toolkit.input_file import InputFile
from ..toolkit.paper import FAINT_INK, INK, PORTRAIT, SANS, Paper, printable, span

LATIN = ["Aa", "ABCDEFGHIJ", "abcdefghijklm", "0123456789", "The quick brown fox"]
# Where to look in a font with no Latin letters: Greek to Myanmar, symbols, kana, Han, Hangul,
# icons, emoji.
BLOCKS = (
    *(range(0x391, 0x10A0), range(0x2600, 0x27C0), range(0x3041, 0x3100)),
    *(range(0x4E00, 0x4F00), range(0xAC00, 0xAD00), range(0xE000, 0xF900), range(0x1F300, 0x1F700)),
    range(0x21, 0x7F),
)
# Each line's size and baseline.
LINES = [(190, 255), (46, 325), (46, 378), (46, 431), (30, 480)]
MARGIN, HEADER_HEIGHT = 24, 76
NO_CHARACTER = "\U0010ffff"


def prepare(file: InputFile) -> Cover:
    content, paper = file.rewound().read(), Paper(PORTRAIT, file.drawing_size)
    with decoding():
        # FreeType would not report this damage. It would just find no letters.
        if _end_of_tables(content) > len(content):
            raise Damaged("a table runs past the end of the file")
        font = _opened(content)
        for text, (size, baseline) in zip(_specimen(font), LINES, strict=False):
            width = font.getlength(text) / 16 * size
            shrink = min(1, (paper.width - 2 * MARGIN) / (width or 1))
            fitted = font.font_variant(size=size * shrink * paper.scale)
            place = MARGIN * paper.scale, baseline * paper.scale
            ImageDraw.Draw(paper.image).text(place, text, INK, fitted, "ls", embedded_color=True)
        family, style = (printable(name or "")[:60] for name in font.getname())
    paper.rectangle((0, 0, paper.width, HEADER_HEIGHT), "#ece8f5")
    for markup, size, top in (span(family, bold=True), 22, 10), (span(style, FAINT_INK), 16, 42):
        paper.write(paper.typeset(markup, SANS, size), MARGIN, top, paper.width, HEADER_HEIGHT)
    return paper.cover()


def _opened(content: bytes) -> ImageFont.FreeTypeFont:
    try:
        return ImageFont.truetype(io.BytesIO(content), 16, layout_engine=ImageFont.Layout.BASIC)
    except OSError as error:
        if "pixel size" not in str(error):
            raise
        raise RenderError(ErrorCode.UNSUPPORTED, "The font has only bitmaps.") from None


def _end_of_tables(content: bytes) -> int:
    if content.startswith((b"wOF", b"ttcf")):
        return 0
    directory = content[12 : 12 + 16 * int.from_bytes(content[4:6])]
    return int(max(map(sum, struct.iter_unpack(">8xII", directory))))


def _specimen(font: ImageFont.FreeTypeFont) -> list[str]:
    def shape_of(character: str) -> bytes:
        return bytes(font.getmask(character))

    missing = shape_of(NO_CHARACTER)

    def has(character: str) -> bool:
        return any(shape := shape_of(character)) and shape != missing

    if all(map(has, "AaBbqx")):
        return [
            "".join(character for character in line if character == " " or has(character))
            for line in LATIN
        ]
    characters = sorted(map(chr, chain(*BLOCKS)), key=lambda character: not character.isalpha())
    letters = "".join(islice(filter(has, characters), 26))
    if not letters:
        raise RenderError(ErrorCode.UNSUPPORTED, "The font has no letters that we can show.")
    return [letters[:2], letters[2:10], letters[10:18], letters[18:]]
