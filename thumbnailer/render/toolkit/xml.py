"""Helpers for strangers' XML. Entities are never expanded, and libxml2's own limits stay on."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from lxml import etree

PARSER = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)


@contextmanager
def parsing() -> Iterator[None]:
    """lxml reports a lack of memory as a syntax error, which would be taken for damage."""
    try:
        yield
    except etree.XMLSyntaxError as error:
        if error.code == etree.ErrorTypes.ERR_NO_MEMORY:
            raise MemoryError from error
        raise


def parse_xml(data: bytes, parser: etree.XMLParser = PARSER) -> etree._Element:
    with parsing():
        return etree.fromstring(data, parser)


def serialise(root: etree._Element) -> bytes:
    return etree.tostring(root, encoding="UTF-8", xml_declaration=True)


def local_name(element: etree._Element | None) -> str:
    return "" if element is None else str(element.tag).rpartition("}")[2]


def attribute(element: etree._Element, name: str, default: str = "") -> str:
    """Return an attribute that has a namespace, whichever it is. Versions of a format often differ
    only in that.
    """
    values = (value for key, value in element.items() if key.endswith(f"}}{name}"))
    return next(values, default)


def is_inside(element: etree._Element, *names: str) -> bool:
    return next(element.iterancestors(*(f"{{*}}{name}" for name in names)), None) is not None


def is_on(switch: etree._Element | None) -> bool:
    """Whether one of Word's on-or-off properties, such as `<w:vanish/>`, is there and on."""
    return switch is not None and attribute(switch, "val") not in ("0", "false", "off")


def integer(text: str | bytes | None, default: int = 0) -> int:
    try:
        return int(text or "")
    except ValueError:
        return default


def number(text: str | bytes | None, default: float = 0) -> float:
    try:
        return value if math.isfinite(value := float(text or "")) else default
    except ValueError:
        return default


def remove(element: etree._Element) -> None:
    if (parent := element.getparent()) is not None:
        parent.remove(element)
