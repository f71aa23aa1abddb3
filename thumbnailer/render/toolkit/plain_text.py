"""Bytes as text, without what a terminal or a crash left in them."""

import re

import chardet

# HOLE and TERMINAL_CODES start with literals, not repeats: `re` finds those several times sooner.
# A log that was rotated in place, or cut off by a power failure, has holes.
HOLE = re.compile(bytes(16) + rb"\0*")
# So do binary files, but they have these too.
STRAY_CODE = re.compile(r"(?<!\0)\0{1,3}(?!\0|\Z)|[\x01-\x06\x10-\x19]")
TERMINAL_BYTES = bytes.maketrans(b"\a\b\x1b", b"   ")
ISO_2022 = b"\x1b$"
TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])|\0\0*"
)
OVERSTRUCK = re.compile(r"[^\b\n]\x08")


def decode(data: bytes) -> str | None:
    """The text, or None if these bytes are not text."""
    return _decoded(data, data)


def decode_file(data: bytes) -> str | None:
    # Terminal codes and holes would make a log look binary. Each stand-in keeps the alignment
    # of UTF-16, and is seen only by the detector.
    sample = HOLE.sub(lambda hole: b" " * (len(hole[0]) % 4), data)
    sample = sample if ISO_2022 in sample else sample.translate(TERMINAL_BYTES)
    if (text := _decoded(data, sample)) is None or (HOLE.search(data) and STRAY_CODE.search(text)):
        return None
    text = TERMINAL_CODES.sub("", text)
    while "\b" in text and (erased := OVERSTRUCK.sub("", text)) != text:
        text = erased
    return text


def load_encodings() -> None:
    """Call this as a format is imported, or each of its decoders would load the tables again."""
    decode("Größe".encode("cp1252"))


def _decoded(data: bytes, sample: bytes) -> str | None:
    encoding = chardet.detect(sample, prefer_superset=True, compat_names=False)["encoding"]
    return data.decode(encoding, "replace") if encoding else None
