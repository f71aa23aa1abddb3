import base64
import io
import json
import random
import struct
import subprocess
import zlib

import pillow_heif
import pytest
import pyvips
from PIL import Image, ImageCms
from PIL.PngImagePlugin import PngInfo

from fixtures.pictures import landscape, saved
from tests.support.documents import png_of
from tests.support.pictures import (
    BLUE,
    GREEN,
    RED,
    colour_at,
    difference,
    is_near,
    opened,
    refusal,
    share_of,
    swatch,
)
from tests.support.processes import ROOT


def halves(size=(600, 400)):
    image = Image.new("RGB", size, RED)
    image.paste(BLUE, (size[0] // 2, 0, *size))
    return image


@pytest.mark.parametrize(
    ("saved_as", "format"),
    [
        *((name.upper(), name) for name in ("jpeg", "png", "gif", "webp", "tiff", "avif", "bmp")),
        *[("HEIF", "heic"), ("JPEG2000", "jp2"), ("TGA", "tga")],
    ],
)
async def test_content_decides_the_format(renderer, saved_as, format):
    thumbnail = await renderer.render(saved(halves(), saved_as), "misnamed.pdf")
    assert (thumbnail.format, thumbnail.width, thumbnail.height) == (format, 256, 171)
    assert opened(thumbnail).size == (256, 171)
    assert is_near(colour_at(thumbnail, 0.2), RED) and is_near(colour_at(thumbnail, 0.8), BLUE)


async def test_icon_shows_its_largest_size(renderer):
    thumbnail = await renderer.render(
        saved(halves((128, 128)), "ICO", sizes=[(16, 16), (128, 128)])
    )
    assert (thumbnail.format, thumbnail.width) == ("ico", 128)


async def test_photoshop_composite(renderer):
    header = b"8BPS\0\1" + bytes(6) + b"\0\3" + (8).to_bytes(4) * 2 + b"\0\x08\0\3" + bytes(14)
    assert is_near(
        colour_at(await renderer.render(header + b"".join(bytes([c]) * 64 for c in RED))), RED
    )
    deep = header[:23] + b"\x10" + header[24:] + bytes(384)
    assert (await refusal(renderer, deep)).code == "unsupported"


async def test_tga_without_a_footer_needs_its_name(renderer):
    old_style = saved(halves(), "TGA")[:-26]
    assert (await renderer.render(old_style, "A.TGA")).format == "tga"


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG", "WEBP", "HEIF", "AVIF"])
async def test_upright_and_without_metadata(renderer, format):
    exif = Image.Exif()
    exif[0x0112], exif[0x010E] = 6, "private words"
    thumbnail = await renderer.render(saved(halves(), format, exif=exif.tobytes()))
    assert (thumbnail.width, thumbnail.height) == (171, 256)
    assert is_near(colour_at(thumbnail, y=0.2), RED)
    assert not {"exif", "xmp", "icc_profile"} & set(opened(thumbnail).info)
    assert b"private" not in thumbnail.webp


@pytest.mark.parametrize("format", ["GIF", "WEBP", "AVIF", "PNG", "TIFF"])
async def test_first_frame(renderer, format):
    first, second = (Image.new("RGB", (80, 80), colour) for colour in (GREEN, RED))
    thumbnail = await renderer.render(saved(first, format, save_all=True, append_images=[second]))
    assert is_near(colour_at(thumbnail), GREEN)
    assert opened(thumbnail).n_frames == 1
    assert thumbnail.pages == (2 if format == "TIFF" else None)


@pytest.mark.parametrize("format", ["PNG", "TGA", "WEBP"])
async def test_small_and_transparent_images_stay_so(renderer, format):
    image = Image.new("RGBA", (40, 20))
    image.paste((*RED, 255), (0, 0, 20, 20))
    thumbnail = await renderer.render(saved(image, format))
    assert (thumbnail.width, thumbnail.height) == (40, 20)
    assert (colour_at(thumbnail, 0.1)[3], colour_at(thumbnail, 0.9)[3]) == (255, 0)


async def test_sliver_keeps_a_pixel(renderer):
    assert opened(await renderer.render(swatch(RED, (9000, 1)))).size == (256, 1)


async def test_noise_stays_under_the_byte_limit(renderer):
    noise = Image.frombytes("RGBA", (256, 256), random.Random(1).randbytes(256 * 256 * 4))
    assert len((await renderer.render(saved(noise, "PNG"))).webp) < 128 * 1024


@pytest.mark.parametrize("profile", ["p3", "cmyk"])
async def test_profiles_are_converted(renderer, profile):
    colour = (190, 90, 60)
    image = pyvips.Image.new_from_buffer(swatch(colour), "").icc_transform(
        profile, input_profile="srgb"
    )
    assert is_near(colour_at(await renderer.render(image.jpegsave_buffer(Q=95))), colour, 8)


async def test_profile_of_the_wrong_kind_is_ignored(renderer):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("LAB")).tobytes()
    assert is_near(
        colour_at(await renderer.render(saved(halves(), "JPEG", icc_profile=profile)), 0.1), RED
    )


async def test_hdr_paper_white_is_bright(renderer):
    signal = {"color_primaries": 9, "transfer_characteristics": 16, "matrix_coefficients": 9}
    hdr = saved(Image.new("RGB", (64, 64), (148,) * 3), "HEIF", save_nclx_profile=True, **signal)
    assert is_near(colour_at(await renderer.render(hdr)), (231,) * 3, 8)


async def test_fax_pixels_are_made_square(renderer):
    fax = saved(Image.new("1", (1728, 1100), 1), "TIFF", compression="group3", dpi=(204, 98))
    assert opened(await renderer.render(fax)).size == (193, 256)


@pytest.mark.parametrize(
    ("format", "low", "high"),
    [
        ("ushort", 0, 65535),
        ("ushort", 300, 900),
        ("float", 0, 1),
        ("float", -40, 2500),
        ("short", -9, 90),
    ],
)
async def test_deep_grey_fills_the_range(renderer, format, low, high):
    ramp = (pyvips.Image.xyz(700, 300)[0] * (high - low) / 699 + low).cast(format)
    ramp = ramp.copy(interpretation="grey16" if format == "ushort" else "b-w")
    thumbnail = await renderer.render(ramp.tiffsave_buffer())
    for x in 0.01, 0.5, 0.99:
        assert is_near(colour_at(thumbnail, x), (255 * x,) * 3, 10)


async def test_jpeg_without_its_end_marker_is_whole_but_half_of_one_is_not(renderer):
    jpeg = saved(landscape(), "JPEG")
    assert (await renderer.render(jpeg[:-2])).width == 256
    assert (await refusal(renderer, jpeg[: len(jpeg) // 2])).code == "corrupt"


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "HEIF", "BMP", "GIF"])
async def test_cut_short(renderer, format):
    whole = saved(landscape(grain=9), format)
    assert (await refusal(renderer, whole[: len(whole) // 2])).code == "corrupt"


async def test_cmyk_jpeg_cut_short(renderer):
    jpeg = saved(landscape(grain=9).convert("CMYK"), "JPEG")
    assert (await refusal(renderer, jpeg[: len(jpeg) // 2])).code == "corrupt"


async def test_hdr_png_is_bright(renderer):
    (info := PngInfo()).add(b"cICP", bytes([9, 16, 0, 1]))
    hdr = saved(Image.new("RGB", (64, 64), (148,) * 3), "PNG", pnginfo=info)
    assert is_near(colour_at(await renderer.render(hdr)), (231,) * 3, 8)


async def test_png_as_xcode_saves_it(renderer):
    rows = (b"\0" + bytes([*reversed(RED), 255]) * 8) * 8
    chunks = {
        b"CgBI": b"\x50\0\x20\2",
        b"IHDR": struct.pack(">IIBBBBB", 8, 8, 8, 6, 0, 0, 0),
        b"IDAT": zlib.compress(rows, wbits=-15),
    }
    assert is_near(colour_at(await renderer.render(png_of(chunks))), RED)


@pytest.mark.parametrize("size", [(400, 9000), (9000, 400)])
async def test_long_picture_shows_its_start(renderer, size):
    image = Image.new("RGB", size, BLUE)
    image.paste(RED, (0, 0, 400, 400))
    thumbnail = await renderer.render(saved(image, "PNG"))
    assert min(thumbnail.width, thumbnail.height) >= 48 and share_of(thumbnail, RED) > 0.2


async def test_unlisted_vips_loaders_do_not_run(renderer, tmp_path):
    pyvips.Image.black(9, 9).vipssave(str(tmp_path / "native.v"))
    assert (await renderer.render(b"2 2\n1 2\n3 4\n", "matrix.mat")).format == "text"
    assert (await refusal(renderer, tmp_path / "native.v")).code == "unsupported"


@pytest.mark.parametrize("mode", ["RGB", "RGBA"])
async def test_placeholder_decodes_with_the_reference_implementation(renderer, mode):
    image = halves().convert(mode)
    image.paste((255, 255, 255, 0)[: len(mode)], (0, 300, 600, 400))
    placeholder = (await renderer.render(saved(image, "PNG"))).placeholder
    script = (
        'import { thumbHashToDataURL } from "thumbhash";'
        f"console.log(thumbHashToDataURL(Buffer.from({json.dumps(placeholder)}, 'base64')))"
    )
    url = subprocess.check_output(["node", "--input-type=module", "-e", script], cwd=ROOT)
    png = base64.b64decode(url.partition(b",")[2])
    assert 1.3 < (blur := Image.open(io.BytesIO(png))).width / blur.height < 1.8
    assert is_near(colour_at(png, 0.2, 0.3), RED, 60) and is_near(
        colour_at(png, 0.8, 0.3), BLUE, 60
    )
    assert (colour_at(png, 0.5, 0.97)[3] < 80) == (mode == "RGBA")


@pytest.mark.parametrize(
    ("size", "options"),
    [
        ((2048, 1536), {}),
        ((2049, 1537), {}),  # Pillow cannot quarter these sides
        ((2048, 1536), {"num_resolutions": 1}),
        ((2048, 1536), {"tile_size": (1000, 1000)}),
    ],
)
async def test_large_jpeg_2000_is_true_at_whatever_size_it_is_decoded(renderer, size, options):
    photo = landscape(*size)
    scan = saved(photo, "JPEG2000", quality_layers=[20], **options)
    wanted = await renderer.render(saved(photo, "JPEG", quality=95))
    assert difference(await renderer.render(scan), wanted) < 2
    assert (await refusal(renderer, scan[: len(scan) // 3])).code == "corrupt"


async def test_jpeg_2000_with_a_palette_shows_no_colour_that_lies_between_two(renderer):
    def box(kind, content):
        return struct.pack(">I4s", 8 + len(content), kind) + content

    stripes = Image.frombytes("L", (2048, 1024), b"\0\2" * 2**20)
    header = (
        box(b"ihdr", struct.pack(">IIH4B", 1024, 2048, 1, 7, 7, 0, 0))
        + box(b"colr", struct.pack(">3BI", 1, 0, 0, 16))
        + box(
            b"pclr", struct.pack(">H4B", 3, 3, 7, 7, 7) + bytes([255, 0, 0, 0, 255, 0, 0, 0, 255])
        )
        + box(b"cmap", b"".join(struct.pack(">H2B", 0, 1, band) for band in range(3)))
    )
    scan = (
        box(b"jP  ", b"\r\n\x87\n")
        + box(b"ftyp", b"jp2 \0\0\0\0jp2 ")
        + box(b"jp2h", header)
        + box(b"jp2c", saved(stripes, "JPEG2000", no_jp2=True))
    )
    assert is_near(colour_at(await renderer.render(scan), 0.5), (128, 0, 128))


async def test_heic_uses_its_reduced_copy_only_if_that_is_large_enough(renderer):
    stripes = Image.new("RGB", (600, 400), "white")
    for x in range(0, 600, 4):
        stripes.paste("black", (x, 0, x + 2, 400))
    heif = pillow_heif.from_pillow(stripes)
    heif.save(whole := io.BytesIO(), quality=90)
    heif.save(with_copy := io.BytesIO(), quality=90, thumbnails=[300])
    for size, is_from_copy in (256, True), (512, False):
        one, other = [
            await renderer.render(each.getvalue(), size=size, format="png")
            for each in (whole, with_copy)
        ]
        assert (one.width, other.width, one.data != other.data) == (size, size, is_from_copy)
