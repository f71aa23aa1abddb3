"""Odd and damaged documents, made from our own."""

import io
import struct
import zipfile
import zlib

from fixtures.texts import zipped


def parts_of(package):
    with zipfile.ZipFile(io.BytesIO(package)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(package, part, change):
    """The package with one part changed, or removed if `change` returns None."""
    parts = parts_of(package)
    changed = change(parts[part])
    assert changed != parts[part]
    parts[part] = changed
    return zipped({name: content for name, content in parts.items() if content is not None})


def written(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def pdf_of(content, resources="", extra=(), catalog=""):
    """A one-page PDF with this content stream. Extra objects are numbered from 5."""
    objects = [
        f"<</Type/Catalog/Pages 2 0 R{catalog}>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 200 200]/Contents 4 0 R"
        f"/Resources<<{resources}>>>>",
        pdf_stream(content),
        *extra,
    ]
    text, table = "%PDF-1.7\n", f"xref\n0 {len(objects) + 1}\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += f"{len(text):010} 00000 n \n"
        text += f"{number} 0 obj\n{body}\nendobj\n"
    trailer = f"trailer<</Root 1 0 R/Size {len(objects) + 1}>>\nstartxref\n{len(text)}\n%%EOF"
    return (text + table + trailer).encode("latin-1")


def pdf_stream(content, entries=""):
    return f"<<{entries}/Length {len(content)}>>stream\n{content}\nendstream"


def endless_pdf():
    """Forms nested so that the page takes years to draw, in little memory."""
    forms = [
        pdf_stream(
            "/F Do " * 20 if level < 11 else "",
            f"/Subtype/Form/BBox[0 0 0 0]/Resources<</XObject<</F {level + 6} 0 R>>>>",
        )
        for level in range(12)
    ]
    return pdf_of("/F Do", "/XObject<</F 5 0 R>>", forms)


def slow_to_decode():
    """Filters that keep the image process busy for many minutes."""
    noise = '<feTurbulence baseFrequency=".9" numOctaves="9"/>' * 400
    shapes = '<rect width="256" height="256" filter="url(#f)"/>' * 400
    size = 'width="256" height="256"'
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size}>'
        f'<filter id="f">{noise}</filter>{shapes}</svg>'
    ).encode()


def png_claiming(width, height, interlaced=False):
    """A PNG header of any size, with next to no pixels behind it."""

    def chunk(kind, body):
        return (
            struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
        )

    header = struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, interlaced)
    pixels = chunk(b"IDAT", zlib.compress(b"\0" * 99))
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + pixels + chunk(b"IEND", b"")


def ole_with(stream):
    """The smallest OLE container that lists one empty stream."""
    free, end = 0xFFFFFFFF, 0xFFFFFFFE

    def entry(name, kind, child):
        text = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBBIII36xIQ", text, len(text), kind, 1, free, free, child, end, 0)

    header = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + struct.pack(
        "<16x5H6x10I", 0x3E, 3, 0xFFFE, 9, 6, 0, 1, 1, 0, 4096, end, 0, end, 0, 0
    )
    table = struct.pack("<2I", 0xFFFFFFFD, end)
    directory = entry("Root Entry", 5, 1) + entry(stream, 2, free)
    return header.ljust(512, b"\xff") + table.ljust(512, b"\xff") + directory.ljust(512, b"\0")
