"""The colour or picture of a document's pages, which the engine does not draw."""

import re

from lxml import etree
from PIL import Image, ImageStat

from ...errors import RenderError
from ...toolkit.damage import DAMAGE
from ...toolkit.xml import attribute
from ..ooxml.package import Package
from ..ooxml.pictures import open_picture, tiled

PAGE_PIXELS = 816
DARK = 100


class Background:
    def __init__(self, package: Package, root: etree._Element) -> None:
        self._image: Image.Image | None = None
        self._is_tiled = False
        stated = root.find("{*}background")
        settings = package.related(package.main, "settings")
        if stated is None or (
            settings and package.xml(settings[0]).find("{*}displayBackgroundShape") is None
        ):
            return
        colours = [attribute(stated, "color")]
        for fill in stated.iter("{*}fill"):
            if fill.get("type", "").startswith("gradient"):
                colours.append(fill.get("color2", "").lstrip("#")[:6])
            if picture := package.targets(package.main).get(attribute(fill, "id")):
                try:
                    self._image = open_picture(package.read(picture), package).convert("RGB")
                    self._is_tiled = fill.get("type") != "frame"
                    return
                except (RenderError, *DAMAGE):
                    package.file.lose("damage")
        if stops := [
            bytes.fromhex(colour) for colour in colours if re.fullmatch("[0-9A-Fa-f]{6}", colour)
        ]:
            self._image = Image.frombytes("RGB", (1, len(stops)), b"".join(stops))

    @property
    def is_plain(self) -> bool:
        return self._image is None

    @property
    def text_colour(self) -> str:
        """The colour for text whose colour is automatic."""
        is_dark = self._image and ImageStat.Stat(self._image.convert("L")).mean[0] < DARK
        return "#ffffff" if is_dark else "#000000"

    def behind(self, page: Image.Image) -> Image.Image:
        if self._image is None:
            return page
        if self._is_tiled:
            scale = page.width / PAGE_PIXELS
            paper = tiled(
                self._image, (self._image.width * scale, self._image.height * scale), page.size
            )
        else:
            paper = self._image.resize(page.size, Image.Resampling.BILINEAR)
        paper.paste(page, mask=page)
        return paper
