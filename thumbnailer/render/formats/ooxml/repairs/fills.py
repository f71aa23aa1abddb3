"""Repairs to the pictures that fill shapes."""

from copy import deepcopy

from ....errors import RenderError
from ....toolkit.damage import DAMAGE
from ....toolkit.xml import attribute, integer, local_name
from ..pictures import open_picture, tiled
from .part import EMU_PER_PIXEL, Part, built, replace, size_of

# A chart does not know its own size.
USUAL_CHART = (6_000_000, 4_000_000)
WHOLE = 100_000


def inherit_group_pictures(part: Part) -> None:
    """The engine passes a group's colour down to its shapes, but not its picture."""
    for reference in part.all("grpFill"):
        fills = (it.find("{*}grpSpPr/{*}blipFill") for it in reference.iterancestors())
        if (fill := next((it for it in fills if it is not None), None)) is not None:
            replace(reference, deepcopy(fill))


def stretch_textures(part: Part) -> None:
    """The engine repeats a texture only on a slide's own shapes, so we lay out the tiles."""
    for tile in part.all("tile"):
        blip = next(tile.itersiblings("{*}blip", preceding=True), None)
        if blip is None or not (source := part.target(blip, "embed")):
            continue
        try:
            texture = open_picture(part.package.read(source), part.package)
        except (RenderError, *DAMAGE):
            continue  # to be noted when the picture itself is read
        extents = (it.find("{*}xfrm/{*}ext") for it in tile.iterancestors("{*}spPr"))
        size = size_of(next(extents, None), USUAL_CHART)
        scale = part.package.file.drawing_size / max(size)
        across, down = (
            pixels * EMU_PER_PIXEL * scale * integer(tile.get(name), WHOLE) / WHOLE
            for pixels, name in zip(texture.size, ("sx", "sy"), strict=True)
        )
        width, height = (max(1, round(it * scale)) for it in size)
        id = part.add_picture(tiled(texture, (across, down), (width, height)))
        blip.attrib.update({name: id for name in blip.attrib if name.endswith("}embed")})
        replace(tile, built("<a:stretch><a:fillRect/></a:stretch>"))


def note_linked_pictures(part: Part) -> None:
    """A picture that is only linked, or whose part is gone, leaves a hole without any error."""
    for picture in part.all("blip", "imagedata"):
        names = ("embed", "link") if local_name(picture) == "blip" else ("id", "relid", "href")
        named = [name for name in names if attribute(picture, name)]
        if named and not any(part.target(picture, name) for name in named):
            part.package.file.lose("missing")
