"""Decodes bytes as text, and removes what a terminal or a crash left in them."""

import re
from contextlib import suppress

import chardet
import webencodings

# A log that was rotated in place, or cut off by a power failure, has holes: long runs of zeros.
# HOLE and TERMINAL_CODES start with literals and not repeats, which `re` finds several times
# faster.
HOLE = re.compile(bytes(16) + rb"\0*")
# Binary files have holes as well, but unlike logs they also have these control codes.
STRAY_CODE = re.compile(r"(?<!\0)\0{1,3}(?!\0|\Z)|[\x01-\x06\x10-\x19]")
HEADER_CHARACTERS = 64
# In a longer text, a few accents would be drowned by the lines that have none.
LONG_SAMPLE_BYTES = 2**14
TERMINAL_BYTES = bytes.maketrans(b"\a\b\x1b", b"   ")
ISO_2022 = b"\x1b$"
TERMINAL_CODES = re.compile(
    r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\a\x1b\n]*(?:\a|\x1b\\)?|[ -/]*[0-~])|\0\0*"
)
OVERSTRUCK = re.compile(r"[^\b\n]\x08")


def decode(data: bytes) -> str | None:
    """The text, or None if these bytes are not text."""
    return _decoded(data, data)


def decode_labelled(data: bytes, *labels: str | None) -> str:
    """Decode by the first charset label that fits, taking each to mean what it does on the web."""
    for label in labels:
        # ASCII is MIME's default, so programs write it whatever the text is.
        if label and "ascii" not in label.lower() and (encoding := webencodings.lookup(label)):
            with suppress(UnicodeError):
                return str(encoding.codec_info.decode(data)[0])
    return decode(data) or data.decode(errors="replace")


def decode_file(data: bytes) -> str | None:
    # Terminal codes and holes would make a log look binary, so the detector gets a copy with spaces
    # in their place. The spaces keep the alignment of UTF-16.
    sample = HOLE.sub(lambda hole: b" " * (len(hole[0]) % 4), data)
    sample = sample if ISO_2022 in sample else sample.translate(TERMINAL_BYTES)
    if len(sample) > LONG_SAMPLE_BYTES and b"\0" not in sample:
        sample = b"\n".join(line for line in sample.split(b"\n") if not line.isascii()) or sample
    if (text := _decoded(data, sample)) is None or _is_binary(data, text):
        return None
    text = TERMINAL_CODES.sub("", text)
    while "\b" in text and (erased := OVERSTRUCK.sub("", text)) != text:
        text = erased
    return text


def _is_binary(data: bytes, text: str) -> bool:
    """The detector takes a file for text if most of it is, such as a page in a binary wrapper.

    Text may have one kind of control code, as a separator. A binary header has several.
    """
    if HOLE.search(data) and STRAY_CODE.search(text):
        return True
    return len(set(STRAY_CODE.findall(text[:HEADER_CHARACTERS]))) > 1


def load_encodings() -> None:
    """Call this when a format is imported. Otherwise each of its decoders would load the tables
    again.
    """
    decode("Größe".encode("cp1252"))


def _decoded(data: bytes, sample: bytes) -> str | None:
    found = chardet.detect(
        sample, max_bytes=len(sample) + 1, prefer_superset=True, compat_names=False
    )
    return data.decode(found["encoding"], "replace") if found["encoding"] else None
