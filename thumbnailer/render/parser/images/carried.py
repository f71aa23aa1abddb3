"""Pictures inside other files: OpenDocument's preview, EPUB's cover, a package's images."""

import io
import posixpath
from dataclasses import replace
from urllib.parse import unquote

import pyvips
from lxml import etree

from ...errors import ErrorCode, RenderError
from ..document import Document, Picture
from ..office.package import Package

ODF_PREVIEW = "Thumbnails/thumbnail.png"
PICTURE_FORMATS = ("jpeg", "png", "gif", "webp", "tiff", "avif", "bmp", "svg")


def media_type(document: Document) -> str:
    try:
        with document.archive.open("mimetype") as declared:
            return declared.read(100).decode("ascii", "replace").strip()
    except (KeyError, RuntimeError):  # absent, or encrypted
        return ""


def read_picture(data: bytes, container: Document) -> Picture:
    from ..formats import identify  # the table of formats imports this module

    inner = replace(container, file=io.BytesIO(data), name="")
    found = identify(inner)
    picture = found.read(inner) if found.name in PICTURE_FORMATS else None
    if not isinstance(picture, Picture):
        raise RenderError(ErrorCode.CORRUPT, "The picture that the file carries is damaged.")
    return picture


def read_odf(document: Document) -> Picture:
    package = Package(document)
    manifest = "META-INF/manifest.xml"
    if package.has(manifest) and b"encryption-data" in package.read(manifest):
        raise RenderError(ErrorCode.ENCRYPTED, "The file is protected by a password.")
    if not package.has(ODF_PREVIEW):
        raise RenderError(ErrorCode.UNSUPPORTED, "The OpenDocument file carries no preview.")
    return _on_white(read_picture(package.read(ODF_PREVIEW), document).image)


def read_epub(document: Document) -> Picture:
    package = Package(document)
    rootfiles = package.xml("META-INF/container.xml").iterfind(".//{*}rootfile")
    cover = _epub_cover(package, next(rootfiles).get("full-path", ""))
    if not cover or not package.has(cover):
        raise RenderError(ErrorCode.UNSUPPORTED, "The EPUB book carries no cover.")
    locks = "META-INF/encryption.xml"
    if package.has(locks) and cover in unquote(package.read(locks)):
        raise RenderError(ErrorCode.ENCRYPTED, "The book's cover is protected by DRM.")
    return _on_white(read_picture(package.read(cover), document).image)


def _epub_cover(package: Package, contents: str) -> str | None:
    book = package.xml(contents)
    items = list(book.iterfind(".//{*}item"))
    images = [item for item in items if item.get("media-type", "").startswith("image/")]
    named = {meta.get("content") for meta in book.iterfind(".//{*}meta[@name='cover']")}
    for item in [
        *(item for item in images if "cover-image" in item.get("properties", "").split()),
        *(item for item in images if named & {item.get("id"), item.get("href")}),
    ]:
        return _beside(contents, item.get("href"))
    # Older books only point to a page that shows the cover.
    for reference in book.iterfind(".//{*}reference[@type='cover']"):
        page = _beside(contents, reference.get("href"))
        markup = etree.HTML(package.read(page)) if package.has(page) else None
        for shown in [] if markup is None else markup.iter("img", "image"):
            return _beside(page, shown.get("src") or shown.get("xlink:href"))
    return None


def _beside(part: str, link: str | None) -> str:
    path = unquote((link or "").partition("#")[0])
    return posixpath.normpath(posixpath.join(posixpath.dirname(part), path))


def _on_white(page: pyvips.Image) -> Picture:
    return Picture(page.flatten(background=255) if page.hasalpha() else page, is_page=True)
