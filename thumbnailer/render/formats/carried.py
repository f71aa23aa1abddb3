"""Files that we do not render ourselves, but that carry a picture of their own."""

import base64
import html
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial

from ..errors import ErrorCode, RenderError, encrypted
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import one_page
from ..toolkit.input_file import InputFile
from ..toolkit.page_image import PageImage
from .detection import identify
from .embedded import embedded_image

PACKAGE_LINKS = "_rels/.rels"
XMP_PACKET = re.compile(rb"<x:x[am]pmeta.*?</x:x[am]pmeta>", re.DOTALL)
XMP_THUMBNAIL = re.compile(rb"x[am]pGImg:image(?:>|=[\"'])([^<\"']+)")
FIRST_READ_BYTES = 2**20
INDESIGN_BLOCK_BYTES = 4096
# An EPS for Windows starts with the places of its PostScript, a metafile and a TIFF preview.
BINARY_EPS, BINARY_EPS_HEADER = b"\xc5\xd0\xd3\xc6", struct.Struct("<4xII8xII")


@one_page
def open(file: InputFile) -> PageImage:
    """Take the first picture that is large enough, or else the largest."""
    format, found = identify(file), []
    for content in PICTURES[format.name](file):
        found.append(embedded_image(content, file))
        if max(found[-1].image.size) >= file.size:
            break
    if not found:
        message = f"The {format.label} carries no preview that we can read."
        raise RenderError(ErrorCode.UNSUPPORTED, message)
    return max(found, key=lambda rendered: max(rendered.image.size))


def xmp_thumbnail(packet: bytes) -> Iterator[bytes]:
    if found := XMP_THUMBNAIL.search(packet):
        with decoding():
            picture = base64.b64decode(html.unescape(found[1].decode()))
        yield picture


def _entries(names: str, file: InputFile) -> Iterator[bytes]:
    if file.is_zip:
        yield from map(file.zip.read, filter(file.zip.find, names.split()))


def _package_thumbnail(other_names: str, file: InputFile) -> Iterator[bytes]:
    """An Open Packaging Conventions file links to its thumbnail."""
    for link in file.zip.xml(PACKAGE_LINKS) if file.zip.find(PACKAGE_LINKS) else ():
        if link.get("Type", "").endswith("/thumbnail") and file.zip.find(link.get("Target", "")):
            yield file.zip.read(link.get("Target", ""))
    yield from _entries(other_names, file)


def _mind_map(file: InputFile) -> Iterator[bytes]:
    manifests = _entries("manifest.json META-INF/manifest.xml", file)
    if any(b"encryption-data" in manifest for manifest in manifests):
        raise encrypted()
    yield from _entries("Thumbnails/thumbnail.png Thumbnails/thumbnail.jpg", file)


def _postscript(file: InputFile) -> Iterator[bytes]:
    start, length, tiff_start, tiff_length = 0, file.length, 0, 0
    if file.head.startswith(BINARY_EPS):
        with decoding():
            start, length, tiff_start, tiff_length = BINARY_EPS_HEADER.unpack_from(file.head)
        if max(start + length, tiff_start + tiff_length) > file.length:
            raise Damaged("a section runs past the end of the file")
    file.stream.seek(start)
    # The file's own XMP is in its prologue. Any that comes later describes a placed picture.
    prologue = re.split(rb"%%BeginDocument|%%Page:", file.stream.read(4 * FIRST_READ_BYTES))[0]
    if packet := XMP_PACKET.search(prologue):
        yield from xmp_thumbnail(packet[0])
    if tiff_length:
        file.stream.seek(tiff_start)
        yield file.stream.read(tiff_length)


def _indesign(file: InputFile) -> Iterator[bytes]:
    """The document's own XMP is the last. Placed pictures and earlier saves leave theirs too."""
    if file.is_zip:
        return
    # Each of the first two blocks says how many blocks there are, as of one of the last two saves.
    counts = (file.head[start + 280 : start + 284] for start in (0, INDESIGN_BLOCK_BYTES))
    if (
        min(int.from_bytes(count, "little") for count in counts) * INDESIGN_BLOCK_BYTES
        > file.length
    ):
        raise Damaged("blocks are missing")
    for size in file.growing_sizes(FIRST_READ_BYTES):
        for packet in reversed(XMP_PACKET.findall(file.tail(size))):
            if b"application/x-indesign" in packet:
                yield from xmp_thumbnail(packet)
                return


# For each format, what finds its pictures. Where there are several, the smaller comes first.
PICTURES: dict[str, Callable[[InputFile], Iterator[bytes]]] = {
    "sketch": partial(_entries, "previews/preview.png"),
    "paint": partial(_entries, "preview.png Thumbnails/thumbnail.png mergedimage.png"),
    "cdr": partial(
        _entries,
        "previews/thumbnail.png previews/page1.png "
        "metadata/thumbnails/thumbnail.bmp metadata/thumbnails/page1.bmp",
    ),
    "xmind": _mind_map,
    "3mf": partial(_package_thumbnail, "Metadata/thumbnail.png Metadata/plate_1.png"),
    "xps": partial(_package_thumbnail, "Documents/1/Metadata/Page1_Thumbnail.jpg"),
    "eps": _postscript,
    "indd": _indesign,
}
