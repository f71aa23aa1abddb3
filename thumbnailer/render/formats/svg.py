import pyvips

from ..errors import ErrorCode, RenderError, file_too_large
from ..toolkit.damage import decoding
from ..toolkit.document import Document
from ..toolkit.picture import Picture, from_vips


def prepare(document: Document) -> Picture:
    limit, size = document.limits.max_file_bytes, document.size
    with decoding():
        markup = document.read_markup(limit + 1)
        if len(markup) > limit:
            raise file_too_large(limit)
        # From memory it has no address to resolve links against, so it reads no file or URL.
        natural = pyvips.Image.svgload_buffer(markup, unlimited=True)
        scale = size / max(natural.width, natural.height)
        root = document.xml_root
        if root is not None and not root.get("width", "%").endswith("%"):
            scale = min(scale, 1)
        image = pyvips.Image.svgload_buffer(markup, scale=scale, unlimited=True)
        image = image.crop(0, 0, min(image.width, size), min(image.height, size)).copy_memory()
    if not image[3].max():
        raise RenderError(ErrorCode.EMPTY, "The SVG draws nothing, or only linked pictures.")
    return Picture(from_vips(image))
