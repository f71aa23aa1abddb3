"""A presentation, cut to its first visible slide."""

from dataclasses import replace

from lxml import etree

from ...errors import ErrorCode, RenderError
from ...toolkit.cover import Cover
from ...toolkit.input_file import InputFile
from ...toolkit.xml import attribute, integer, remove
from ..ooxml.attempts import draw_or_convert, draw_package
from ..ooxml.package import Package


def prepare(file: InputFile) -> Cover:
    return draw_or_convert(file, "pptx", _draw)


def _draw(file: InputFile) -> Cover:
    package = Package(file, "pptx")
    deck = package.xml(package.main)
    targets = package.targets(package.main)
    slides = [
        targets.get(attribute(entry, "id")) for entry in deck.iterfind("{*}sldIdLst/{*}sldId")
    ]
    index, slide = _first_visible(package, slides)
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
    return replace(draw_package(package, "pptx"), pages=len(slides))


def _first_visible(package: Package, slides: list[str | None]) -> tuple[int, str]:
    for index, slide in enumerate(slides):
        if slide is None:
            raise RenderError(ErrorCode.CORRUPT, "The presentation's first slide is missing.")
        with package.open_xml(slide) as stream:
            _, root = next(etree.iterparse(stream, ("start",), resolve_entities=False))
        if root.get("show") not in ("0", "false"):
            return index, slide
    raise RenderError(ErrorCode.EMPTY, "The presentation has no visible slide.")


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
