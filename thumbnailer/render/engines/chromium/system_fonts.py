"""The files of installed fonts, for an engine that sets type by itself."""

import re
import subprocess
from functools import lru_cache
from pathlib import Path

PATTERN = re.compile(r"[A-Za-z ]{1,40}(:bold)?(:italic)?")
COLLECTION = b"ttcf"
FIRST_FACE_AT = 12


def font_file(pattern: str) -> bytes | None:
    """The best match for a pattern such as `Carlito:bold`, as the first face of a font file."""
    if not (PATTERN.fullmatch(pattern) and (found := _match(pattern))):
        return None
    path, face = found
    font = bytearray(path.read_bytes())
    if font.startswith(COLLECTION):
        at = FIRST_FACE_AT + 4 * face
        font[FIRST_FACE_AT : FIRST_FACE_AT + 4] = font[at : at + 4]
    return bytes(font)


@lru_cache(maxsize=256)
def _match(pattern: str) -> tuple[Path, int] | None:
    try:
        answer = subprocess.check_output(["fc-match", "--format=%{index} %{file}", pattern])
    except (OSError, subprocess.CalledProcessError):  # which `doctor` reports
        return None
    face, _, path = answer.decode().partition(" ")
    return (Path(path), int(face) & 0xFFFF) if path else None
