"""For each format, a file of any length: what is counted, a small count, and the maker.

A second kind of file in one format has a word after the format's name.
"""

import gzip
import io
import math
from fractions import Fraction

import av

from fixtures import SAMPLES, documents, legacy, mail, media, packages, pictures, texts
from fixtures.carried import eps_of, indd_of, xmp_of
from fixtures.documents import PROSE
from fixtures.pictures import landscape, saved
from fixtures.signed import signed
from tests.support.documents import parts_of


def photo(pixels):
    side = math.isqrt(pixels // 12)
    return landscape(4 * side, 3 * side, grain=6)


def photos(format, **options):
    return "pixels", 1_200_000, lambda count: saved(photo(count), format, **options)


def converted(make, extension, target):
    return lambda count: legacy.converted(make(count), extension, target)


def with_entries(sample):
    parts = parts_of((SAMPLES / sample).read_bytes())
    return "entries", 1000, lambda count: texts.zipped(parts | entries(count))


def entries(count):
    return {f"folder {n % 9}/file {n}.txt": PROSE.encode() for n in range(count)}


def paragraphs(count):
    return f"<p>{PROSE}</p>\n" * count


def shapes(count):
    circles = (
        f'<circle cx="{n * 37 % 400}" cy="{n * 91 % 300}" r="9" fill="#{n * 997 % 4096:03x}"/>'
        for n in range(count)
    )
    size = 'width="400" height="300"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{"".join(circles)}</svg>'.encode()


def looped(sample, container):
    def make(minutes):
        with (
            av.open(SAMPLES / sample) as source,
            av.open(out := io.BytesIO(), "w", container) as maker,
        ):
            stream = maker.add_stream_from_template(source.streams[0])
            packets = [packet for packet in source.demux() if packet.size]
            step = Fraction(packets[0].duration * packets[0].time_base)
            for number in range(int(60 * minutes / step)):
                original = packets[number % len(packets)]
                packet = av.Packet(bytes(original))
                packet.stream, packet.time_base = stream, step
                packet.pts, packet.dts, packet.is_keyframe = number, number, original.is_keyframe
                maker.mux(packet)
        return out.getvalue()

    return "minutes", 3, make


def table(rows):
    header, _, body = texts.VISITS.partition("\n")
    return (f"{header}\n" + body * (rows // body.count("\n"))).encode()


def comic(pages):
    page = saved(photo(300_000), "JPEG")
    return texts.zipped({"ComicInfo.xml": ""} | {f"{n}.jpg": page for n in range(pages)})


def notebook(cells):
    return mail.notebook_of(*[mail.code_cell("print(notes)", {"text/plain": PROSE})] * cells)


GROWING = {
    "pdf": ("pages", 200, documents.report_pdf),
    "docx": ("pages", 50, documents.handbook_docx),
    "pptx": ("slides", 20, documents.deck_pptx),
    "xlsx": ("rows", 20_000, documents.budget_xlsx),
    "doc": ("pages", 20, converted(documents.handbook_docx, "docx", "doc")),
    "rtf": ("pages", 20, converted(documents.handbook_docx, "docx", "rtf")),
    "odf": ("pages", 20, converted(documents.handbook_docx, "docx", "odt")),
    "rtf table": ("rows", 1000, legacy.ledger_rtf),
    "odf sheet": ("rows", 6500, converted(documents.budget_xlsx, "xlsx", "ods")),
    "ppt": ("slides", 10, converted(documents.deck_pptx, "pptx", "ppt")),
    "xls": ("rows", 3000, converted(documents.budget_xlsx, "xlsx", "xls")),
    "xlsb": ("rows", 3000, legacy.visits_xlsb),
    "visio": ("pages", 10, legacy.route_vdx),
    "svg": ("shapes", 500, shapes),
    "emf": ("shapes", 200, converted(shapes, "svg", "emf")),
    "wmf": ("shapes", 200, converted(shapes, "svg", "wmf")),
    "html": ("paragraphs", 2000, lambda n: f"<!doctype html><body>{paragraphs(n)}".encode()),
    "eml": ("paragraphs", 2000, lambda n: mail.eml_of(mail.BODY + paragraphs(n))),
    "msg": ("characters", 200, lambda n: mail.msg_of((PROSE * 10)[:n])),
    "ipynb": ("cells", 500, notebook),
    "text": ("paragraphs", 10_000, lambda n: f"{PROSE}\n\n".encode() * n),
    "csv": ("rows", 50_000, table),
    "zip": ("entries", 1000, lambda n: texts.zipped(entries(n))),
    "archive": ("entries", 1000, lambda n: gzip.compress(packages.tar_of(entries(n)))),
    "epub": with_entries("guide.epub"),
    "iwork": with_entries("poster.pages"),
    "sketch": with_entries("screens.sketch"),
    "paint": with_entries("painting.kra"),
    "cdr": with_entries("sign.cdr"),
    "xmind": with_entries("ideas.xmind"),
    "3mf": with_entries("post.3mf"),
    "xps": with_entries("leaflet.xps"),
    "cbz": ("pages", 200, comic),
    "eps": ("lines", 100_000, lambda n: eps_of(xmp_of(photo(50_000)) + b"0 0 lineto\n" * n)),
    "indd": ("bytes", 5_000_000, lambda n: indd_of(photo(50_000), bytes(n))),
    "p7m": ("pages", 200, lambda n: signed(documents.report_pdf(n))),
    "tnef": ("paragraphs", 2000, lambda n: mail.winmail_of(paragraphs(n))),
    "ics": ("events", 1000, lambda n: mail.calendar_of(*[mail.OPENING_EVENT] * n)),
    "vcf": ("contacts", 1000, lambda n: mail.OFFICE_CARD.encode() * n),
    "font": ("letters", 1000, lambda n: packages.bars_ttf(range(33, 33 + n))),
    "video": looped("valley.mp4", "mp4"),
    "audio": looped("birdsong.mp3", "mp3"),
    "jpeg": photos("JPEG", quality=90),
    "png": photos("PNG"),
    "gif": photos("GIF"),
    "webp": photos("WEBP"),
    "tiff": photos("TIFF", compression="tiff_lzw"),
    "avif": photos("AVIF", speed=10),
    "heic": photos("HEIF", enc_params={"preset": "ultrafast"}),
    "bmp": photos("BMP"),
    "jp2": photos("JPEG2000", quality_layers=[20]),
    "tga": photos("TGA"),
    "ico": ("pixels", 6400, lambda n: saved(photo(n), "ICO", sizes=[(photo(n).height,) * 2])),
    "psd": ("pixels", 1_200_000, lambda n: pictures.psd_of(photo(n))),
    "jxl": ("pixels", 1_200_000, lambda n: media.jxl_of(photo(n))),
    "raw": ("pixels", 300_000, lambda n: media.dng_of(photo(n))),
}
