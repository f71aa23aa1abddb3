import io
import os
import random
import struct

import pytest
from reportlab.pdfgen.canvas import Canvas

from fixtures import SAMPLES
from fixtures.ole import ole_of
from fixtures.texts import zipped
from tests.support.documents import parts_of, png_claiming
from tests.support.pictures import RED, refusal, swatch
from thumbnailer.render import Renderer, RenderOptions


def locked_pdf():
    canvas = Canvas(buffer := io.BytesIO(), encrypt="password")
    canvas.showPage()
    canvas.save()
    return buffer.getvalue()


CASES = {
    "no bytes": (b"", "empty", "empty"),
    "blank text": (b" \r\n\t\n", "empty", "blank"),
    "noise": (b"\0" + random.Random(1).randbytes(9000), "unsupported", "no known format"),
    "locked office": (ole_of({"EncryptedPackage": b""}), "encrypted", "password"),
    "locked pdf": (locked_pdf(), "encrypted", "password"),
    "half a pdf": (b"%PDF-1.7\n1 0 obj <<", "corrupt", "damaged"),
    "half a docx": ((SAMPLES / "handbook.docx").read_bytes()[:9000], "corrupt", "cut short"),
    "pixels": (png_claiming(20000, 20000), "too_large", "300 megapixels"),
}


@pytest.mark.parametrize("case", CASES)
async def test_code_and_message(renderer, case):
    content, code, words = CASES[case]
    error = await refusal(renderer, content, "file.pdf")
    assert error.code == code and words in error.message


async def test_paths_that_are_no_file(renderer, tmp_path):
    os.mkfifo(tmp_path / "pipe")
    assert (await refusal(renderer, tmp_path / "pipe")).code == "unsupported"
    assert (await refusal(renderer, tmp_path / "absent")).code == "source_missing"


async def test_over_a_limit_is_refused_without_being_read(tmp_path):
    """None of these could be unpacked or decoded within the memory that a decoder has."""
    with open(tmp_path / "huge", "wb") as sparse:
        sparse.truncate(2**40)
    bomb = bytearray(zipped({"padding": "x"} | parts_of((SAMPLES / "plan.pptx").read_bytes())))
    struct.pack_into("<I", bomb, bomb.index(b"PK\1\2") + 24, 3 * 2**30)
    bitmap = bytearray(swatch(RED, format="BMP"))
    struct.pack_into("<II", bitmap, 18, 30000, 30000)
    async with Renderer(RenderOptions(max_memory_bytes=400 * 2**20)) as capped:
        for source, words in [
            (tmp_path / "huge", "256 MiB"),
            (bytes(bomb), "2 GiB"),
            (bytes(bitmap), "megapixels"),
            (png_claiming(50000, 50000), "megapixels"),
            (png_claiming(16000, 16000, interlaced=True), "400 MiB of memory"),
        ]:
            error = await refusal(capped, source)
            assert error.code == "too_large" and words in error.message
        assert (await capped.render(swatch(RED))).width == 64
