"""What holds for every format in the registry."""

import gzip
import io
import random
import re
import subprocess
import sys
import tempfile
import zipfile

import pytest

from fixtures import REFERENCES
from fixtures.texts import zipped
from tests.support.pictures import difference, opened
from tests.support.processes import ROOT
from thumbnailer.render import FORMATS, RenderError

# A package with a password is a row of its own, which only refuses.
RENDERED = sorted(name for name, format in FORMATS.items() if format.engine and name != "ooxml")
# The start of one of these is a sound file too.
OPEN_ENDED = {"text", "csv", "html", "eml", "audio"}
# The thumbnail of one of these shows its start larger than page 1 does.
PAPERLESS = {
    *("xlsx", "xls", "xlsb", "csv", "text", "html", "eml", "msg", "tnef", "ipynb"),
    *("ics", "vcf", "zip", "archive", "p7m"),
}
FILES_FAULTS = {"corrupt", "unsupported", "encrypted", "empty", "too_large"}

each_format = pytest.mark.parametrize("format", RENDERED)


@pytest.fixture(scope="module")
def renderer(with_libreoffice):
    return with_libreoffice


def sample_of(format):
    return FORMATS[format].sample


async def outcome(renderer, content, name):
    try:
        return await renderer.render(content, name)
    except RenderError as error:
        return error


@each_format
async def test_sample_looks_like_its_reference(renderer, format):
    thumbnail = await renderer.render(sample_of(format))
    assert (thumbnail.format, thumbnail.incomplete) == (format, False)
    assert thumbnail.engine == FORMATS[format].engine
    assert opened(thumbnail).size == (thumbnail.width, thumbnail.height)
    assert not {"exif", "xmp", "icc_profile"} & set(opened(thumbnail).info)
    assert difference(thumbnail, (REFERENCES / f"{format}.webp").read_bytes()) < 2


@each_format
async def test_thumbnail_is_page_one_and_pages_come_in_any_order(renderer, format):
    thumbnail = await renderer.render(sample_of(format))
    async with renderer.open(sample_of(format)) as document:
        first = await document.page(1, 256)
        count = await document.count()
        last = await document.page(count, 256)
        assert (await document.page(1, 256)).data == first.data
    assert format in PAPERLESS or difference(thumbnail, first) < 0.5
    assert thumbnail.incomplete == first.incomplete
    assert {thumbnail.pages, first.pages} <= {None, count} and last.pages == count
    if count > 1:
        assert (await renderer.render(sample_of(format), page=count)).data == last.data


@each_format
async def test_size_belongs_to_the_request(renderer, format):
    assert max(opened(await renderer.render(sample_of(format), size=48)).size) == 48


@each_format
async def test_copy_cut_short_is_corrupt(renderer, format):
    whole = sample_of(format).read_bytes()
    result = await outcome(renderer, whole[: len(whole) // 2], sample_of(format).name)
    if format in OPEN_ENDED:
        assert result.format == format and not isinstance(result, RenderError)
    else:
        assert result.code == "corrupt"


@each_format
async def test_damage_is_never_our_fault(renderer, format):
    chance = random.Random(format)
    for _ in range(2 if FORMATS[format].engine != "decoder" else 8):
        content = bytearray(sample_of(format).read_bytes())
        for _ in range(4):
            content[int(len(content) * chance.random() ** 3)] = chance.randrange(256)
        result = await outcome(renderer, bytes(content), sample_of(format).name)
        assert not isinstance(result, RenderError) or result.code in FILES_FAULTS, result.cause


def test_docs_list_the_formats():
    table = (
        (ROOT / "docs/rendering.md").read_text().partition("| `format` |")[2].partition("\n\n")[0]
    )
    listed = re.findall(r"`(\w+)`", " ".join(re.findall(r"(?m)^\|([^|]*)", table)))
    assert sorted(listed) == RENDERED


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        (["renderer"], {"pyvips", "PIL", "lxml", "magic", "playwright"}),
        (
            [
                f"engines.sandbox.{module}"
                for module in ("fork_server_main", "decoder_setup", "decoder_main")
            ],
            {"asyncio", "psutil"},
        ),
    ],
    ids=["service", "decoder"],
)
def test_neither_side_imports_the_others_libraries(modules, unwanted):
    imports = "".join(f"import thumbnailer.render.{module}; " for module in modules)
    script = f"{imports}import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not unwanted & set(loaded)


async def test_any_buffer_or_binary_file_object(renderer, tmp_path):
    photo = sample_of("png").read_bytes()
    (tmp_path / "a.gz").write_bytes(gzip.compress(photo))
    with (
        tempfile.SpooledTemporaryFile() as spooled,
        tempfile.NamedTemporaryFile() as named,
        gzip.open(tmp_path / "a.gz") as compressed,
        zipfile.ZipFile(io.BytesIO(zipped({"a": photo}))).open("a") as member,
        subprocess.Popen(["cat", sample_of("png")], stdout=subprocess.PIPE) as writer,
    ):
        spooled.write(photo), named.write(photo)
        buffers = bytearray(photo), memoryview(photo), io.BytesIO(photo)
        for file in *buffers, spooled, named, compressed, member, writer.stdout:
            assert (await renderer.render(file)).webp == (await renderer.render(photo)).webp
