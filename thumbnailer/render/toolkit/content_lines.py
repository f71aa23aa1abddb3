"""The format that iCalendar and vCard share: named lines between a BEGIN and an END."""

import binascii
import re
from collections.abc import Iterator
from contextlib import suppress

from .charsets import codec_of_charset, decode_as
from .damage import Damaged
from .input_file import InputFile
from .plain_text import decode

FOLD = re.compile(rb"\r?\n[ \t]")
# An optional group, the name, its parameters, and the value. A quoted parameter may hold a colon.
LINE = re.compile(r'(?:[\w-]+\.)?([\w-]+)((?:;(?:"[^"]*+"|[^";:])*+)*+):(.*)')
PARAMETER = re.compile(r';(?:([^=;]*)=)?("[^"]*"|[^;]*)')
# vCard 2.1 goes on after a final `=`, in a value that is quoted-printable.
SOFT_BREAKS = re.compile(r"(?im)^[^:\n]*QUOTED-PRINTABLE[^:\n]*:(?:.*=\r?\n)+")
# vCard 2.1 may give each value a charset of its own.
CHARSET = re.compile(rb'[^:]*;CHARSET="?([\w.-]+)', re.IGNORECASE)
ESCAPE = re.compile(r"\\([\\;,nN])")
BARE_ENCODINGS = ("QUOTED-PRINTABLE", "BASE64")
# These values have fields, so their escapes must stay until they are split.
STRUCTURED = ("n", "org", "adr")


def unfolded_text(file: InputFile) -> str:
    """Long lines are folded by bytes, even in mid-character, so we unfold them before decoding."""
    lines, labelled = FOLD.sub(b"", file.rewound().read()).split(b"\n"), {}
    for number, line in enumerate(lines):
        if charset := CHARSET.match(line):
            labelled[number] = decode_as(line, codec_of_charset(charset[1].decode()))
            lines[number] = b""
    if (text := decode(b"\n".join(lines))) is None:
        raise Damaged("it is not text")
    return "\n".join(labelled.get(number, line) for number, line in enumerate(text.split("\n")))


def count_components(text: str, kinds: str) -> int:
    return len(re.findall(rf"BEGIN:({kinds})\b", text, re.IGNORECASE))


def components(text: str, kinds: str) -> Iterator["Component"]:
    for start in re.finditer(rf"BEGIN:({kinds})\b", text, re.IGNORECASE):
        if not (end := re.compile(f"END:{start[1]}", re.IGNORECASE).search(text, start.end())):
            raise Damaged("an entry has no end")
        yield Component(text[start.end() : end.start()])


class Component:
    """One event or contact."""

    def __init__(self, source: str) -> None:
        self._lines: dict[str, list[tuple[dict[str, str], str]]] = {}
        source = SOFT_BREAKS.sub(lambda lines: re.sub(r"=\r?\n", "", lines[0]), source)
        depth = 0  # An event's alarm has a description of its own.
        for line in filter(None, map(LINE.fullmatch, re.split(r"[\r\n]+", source))):
            name = line[1].lower()
            depth += {"begin": 1, "end": -1}.get(name, 0)
            if not depth:
                self._lines.setdefault(name, []).append((_parameters(line[2]), line[3]))

    def value(self, name: str, index: int = 0) -> str | bytes | None:
        if name not in self._lines:
            return None
        parameters, value = self._lines[name][index]
        encoding = parameters.get("ENCODING", "").upper()
        if encoding in ("B", "BASE64"):
            with suppress(ValueError):
                return binascii.a2b_base64(f"{value}==")
            return None
        if encoding == "QUOTED-PRINTABLE":
            codec = codec_of_charset(parameters.get("CHARSET", ""))
            return decode_as(binascii.a2b_qp(value.encode()), codec)
        if name in STRUCTURED:
            return value
        return ESCAPE.sub(lambda escape: "\n" if escape[1] in "nN" else escape[1], value)

    def text(self, name: str) -> str:
        return value if isinstance(value := self.value(name), str) else ""

    def texts(self, name: str) -> list[str]:
        values = (self.value(name, index) for index in range(len(self._lines.get(name, ()))))
        return [value for value in values if isinstance(value, str)]

    def parameter(self, name: str, parameter: str) -> str:
        return self._lines[name][0][0].get(parameter, "") if self.text(name) else ""


def _parameters(text: str) -> dict[str, str]:
    """vCard 2.1 may give an encoding without saying `ENCODING=`."""
    return {
        name.upper() or ("ENCODING" if value.upper() in BARE_ENCODINGS else value): value.strip('"')
        for name, value in PARAMETER.findall(text)
    }
