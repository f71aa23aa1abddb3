"""The format that iCalendar and vCard share: named lines between a BEGIN and an END."""

import re
from typing import Any

import vobject

from .damage import Damaged, decoding
from .input_file import InputFile
from .plain_text import decode

FOLD = re.compile(rb"\r?\n[ \t]")
# Lotus Notes writes this line, which is allowed, but the library refuses it.
PROFILE = re.compile(r"^PROFILE:.*\n", re.IGNORECASE | re.MULTILINE)


def unfolded_text(file: InputFile) -> str:
    """Long lines are folded by bytes, even in mid-character, so we unfold them before decoding."""
    if (text := decode(FOLD.sub(b"", file.rewound().read()))) is None:
        raise Damaged("it is not text")
    return text


class Component:
    """The first component of these kinds in a text. The others are only counted."""

    def __init__(self, text: str, kinds: str) -> None:
        beginnings = re.finditer(rf"BEGIN:({kinds})\b", text, re.IGNORECASE)
        self.count = 0
        self._lines: dict[str, list[Any]] = {}
        if not (first := next(beginnings, None)):
            return
        self.count = 1 + sum(1 for _ in beginnings)
        if not (end := re.compile(f"END:{first[1]}", re.IGNORECASE).search(text, first.end())):
            raise Damaged("the first entry has no end")
        with decoding():
            source = PROFILE.sub("", text[first.start() : end.end()])
            parsed = vobject.readOne(source, transform=False, ignoreUnreadable=True, allowQP=True)
        self._lines = parsed.contents

    def value(self, name: str) -> object:
        return getattr(self._lines[name][0], "value", None) if name in self._lines else None

    def text(self, name: str) -> str:
        return value if isinstance(value := self.value(name), str) else ""

    def parameter(self, name: str, parameter: str) -> str:
        values = self._lines[name][0].params.get(parameter) if self.text(name) else None
        return str(values[0]) if values else ""
