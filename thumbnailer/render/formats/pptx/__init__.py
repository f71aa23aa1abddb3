"""A presentation, cut to one visible slide at a time."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from lxml import etree

from ...errors import ErrorCode, RenderError
from ...toolkit.cover import Cover
from ...toolkit.damage import DAMAGE, Damaged
from ...toolkit.input_file import InputFile
from ...toolkit.pages import Pages
from ...toolkit.xml import attribute, integer, remove
from ...toolkit.xml_stream import start_tag
from ..ooxml.attempts import converted_pages, draw_or, draw_or_convert, draw_package
from ..ooxml.package import Package


class Slide(NamedTuple):
    place: int
    """How many slides come before it, hidden ones included."""
    part: str | None


def prepare(file: InputFile) -> Cover:
    return draw_or_convert(file, "pptx", _draw_cover)


def open_pages(file: InputFile) -> Pages:
    return Slides(file)


class Slides(Pages):
    def __init__(self, file: InputFile) -> None:
        package = Package(file, "pptx")
        self._slides = list(_visible(package, _parts_of_slides(package)))
        if not self._slides:
            raise _no_visible_slide()
        super().__init__(file, len(self._slides))
        self._converted = cache(partial(converted_pages, file, "pptx"))

    def draw(self, file: InputFile, number: int) -> Cover:
        def convert() -> Cover:
            if self._converted().count() != self.count():
                raise Damaged("LibreOffice finds other slides than we do")
            return self._converted().page(number, file.size)

        slide = self._slides[number - 1]
        return draw_or(file, lambda: _draw(Package(file, "pptx"), slide), convert)


def _draw_cover(file: InputFile) -> Cover:
    package = Package(file, "pptx")
    parts = _parts_of_slides(package)
    for slide in _visible(package, parts):
        return replace(_draw(package, slide), pages=len(parts))
    raise _no_visible_slide()


def _draw(package: Package, shown: Slide) -> Cover:
    index, slide = shown
    if slide is None:
        raise RenderError(ErrorCode.CORRUPT, f"The presentation's slide {index + 1} is missing.")
    _is_hidden(package, slide)  # This raises if the slide is damaged.
    deck = package.xml(package.main)
    layouts = package.related(slide, "slideLayout")
    masters = [master for layout in layouts for master in package.related(layout, "slideMaster")]

    deck.set("firstSlideNum", str(integer(deck.get("firstSlideNum"), 1) + index))
    for unused in [*deck.iterfind("{*}custShowLst"), *deck.iterfind(".//{*}sectionLst")]:
        remove(unused)
    kept = {"slide": [slide]} | ({"slideMaster": masters} if masters else {})
    _keep_only(package, package.main, deck, kept)
    for master in masters:
        _keep_only(package, master, package.xml(master), {"slideLayout": layouts})
    # A button that jumps to another slide would bring that slide into the excerpt.
    for part in slide, *layouts:
        package.relink(part, [link for link in package.relationships(part) if link.kind != "slide"])
    return draw_package(package, "pptx")


def _parts_of_slides(package: Package) -> list[str | None]:
    targets = package.targets(package.main)
    entries = package.xml(package.main).iterfind("{*}sldIdLst/{*}sldId")
    return [targets.get(attribute(entry, "id")) for entry in entries]


def _visible(package: Package, parts: list[str | None]) -> Iterator[Slide]:
    """A slide that is missing or damaged is yielded too, so that its page reports that."""
    for place, part in enumerate(parts):
        with suppress(*DAMAGE):
            if part and _is_hidden(package, part):
                continue
        yield Slide(place, part)


def _is_hidden(package: Package, slide: str) -> bool:
    with package.open_xml(slide) as stream:
        root = start_tag(stream)
    return root.get("show") in ("0", "false")


def _no_visible_slide() -> RenderError:
    return RenderError(ErrorCode.EMPTY, "The presentation has no visible slide.")


def _keep_only(
    package: Package, part: str, root: etree._Element, kept: dict[str, list[str]]
) -> None:
    """For each kind of link in `kept`, drop the links to all other targets, and their entries in
    the part's lists.
    """
    kept = {"slide": []} | kept
    links = [
        link
        for link in package.relationships(part)
        if link.kind not in kept or link.target in kept[link.kind]
    ]
    ids = {link.id for link in links}
    for entry in list(root.iter("{*}sldId", "{*}sldMasterId", "{*}sldLayoutId")):
        if attribute(entry, "id") not in ids:
            remove(entry)
    package.relink(part, links)
    package.write(part, root)
