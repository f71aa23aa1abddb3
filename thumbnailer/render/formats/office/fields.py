"""Gives Word's fields their saved text. An engine would work them out from today's date, from the
name of its own copy of the file, or from an excerpt that lacks what they refer to.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from ...toolkit.xml import attribute, local_name
from .package import Package

MAY_HAVE_FIELDS = (b"instrText", b"fldSimple")
SHOWN_AS_SAVED = {
    *("DATE", "TIME", "CREATEDATE", "SAVEDATE", "PRINTDATE", "FILENAME"),
    *("REF", "PAGEREF", "NOTEREF", "NUMWORDS", "NUMCHARS"),
}
TOTAL = "NUMPAGES"
# Both engines keep the saved text of a field that they do not know.
UNKNOWN = "SAVED"


@dataclass
class Field:
    instruction: list[etree._Element] = field(default_factory=list)
    """Its pieces of `instrText`, or the `fldSimple` itself."""
    result: list[etree._Element] = field(default_factory=list)
    inner: list["Field"] = field(default_factory=list)

    @property
    def text(self) -> str:
        return "".join(attribute(each, "instr") or each.text or "" for each in self.instruction)

    @property
    def name(self) -> str:
        return next(iter(self.text.replace("\\", " ").replace("=", "= ").upper().split()), "")

    def blank(self) -> None:
        for each in self.inner:
            each.blank()
        for text in self.result:
            text.text = ""
        self.freeze()

    def freeze(self) -> None:
        for place, piece in enumerate(self.instruction):
            if local_name(piece) == "instrText":
                piece.text = "" if place else UNKNOWN
            piece.attrib.update({name: UNKNOWN for name in piece.attrib if name.endswith("}instr")})


def fields_in(root: etree._Element) -> Iterator[Field]:
    begun: list[Field] = []
    for element in root.iter("{*}fldSimple", "{*}fldChar", "{*}instrText", "{*}t"):
        name, kind = local_name(element), attribute(element, "fldCharType")
        if name == "fldSimple":
            yield Field([element], list(element.iter("{*}t")))
        elif kind == "begin":
            begun.append(Field())
        elif begun and kind == "end":
            yield (ended := begun.pop())
            for outer in begun[-1:]:
                outer.inner.append(ended)
        elif begun and name != "fldChar":
            (begun[-1].result if name == "t" else begun[-1].instruction).append(element)
    yield from begun  # A cut may have taken their ends.


def freeze_fields(root: etree._Element, package: Package) -> None:
    total = package.page_total
    for each in fields_in(root):
        if each.name == TOTAL and total == "blank":
            each.blank()
            package.file.lose("missing", share=0)
        elif each.name in SHOWN_AS_SAVED or (each.name == TOTAL and total == "saved"):
            each.freeze()
