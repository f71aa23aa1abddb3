from fractions import Fraction

import pytest
from PIL import Image

from fixtures.media import dng_of, fading_in, film, padded_film, recording
from tests.support.documents import long_film
from tests.support.listener import unvisited_address
from tests.support.pictures import BLUE, RED, colour_at, is_near, refusal, share_of, swatch
from thumbnailer.render import Renderer, RenderOptions
from thumbnailer.render.original import Chunk, Original

FLAG = Image.new("RGB", (352, 288), RED)
FLAG.paste(BLUE, (0, 144, 352, 288))


@pytest.mark.parametrize(
    ("container", "codec"),
    [
        *[(container, "mpeg4") for container in ("mp4", "mov", "matroska", "avi")],
        *[("webm", "libvpx"), ("asf", "wmv2"), ("mpegts", "mpeg2video"), ("3gp", "h263")],
    ],
)
async def test_frame_after_the_fade(renderer, container, codec):
    thumbnail = await renderer.render(film(fading_in(FLAG), container, codec), "misnamed.txt")
    assert (thumbnail.format, thumbnail.width) == ("video", 256)
    assert is_near(colour_at(thumbnail, y=0.2), RED, 40) and is_near(
        colour_at(thumbnail, y=0.8), BLUE, 40
    )


async def test_phone_video_stands_up(renderer):
    thumbnail = await renderer.render(film([FLAG], turn=90))
    assert thumbnail.height > thumbnail.width and is_near(colour_at(thumbnail, x=0.8), RED)


async def test_hdr_video_is_bright(renderer):
    grey = Image.new("RGB", (64, 64), (148,) * 3)
    hdr = film([grey], "matroska", "ffv1", color_primaries=9, color_trc=16)
    assert is_near(colour_at(await renderer.render(hdr)), (231,) * 3, 10)


async def test_wide_pixels_are_made_square(renderer):
    thumbnail = await renderer.render(film([FLAG], pixel_shape=Fraction(16, 11)))
    assert (thumbnail.width, thumbnail.height) == (256, 144)


@pytest.mark.parametrize(
    ("container", "codec"),
    [("wav", "pcm_s16le"), ("flac", "flac"), ("ogg", "libopus"), ("ipod", "aac")],
)
async def test_recording_shows_its_waveform(renderer, container, codec):
    thumbnail = await renderer.render(recording(container, codec))
    assert thumbnail.format == "audio" and share_of(thumbnail, (184, 50, 128)) > 0.05


async def test_recording_shows_its_cover_art(renderer):
    art = b"\0image/png\0\3\0" + swatch(RED)
    frame = b"APIC" + len(art).to_bytes(4) + b"\0\0" + art
    tag = b"ID3\3\0\0\0\0" + bytes(divmod(len(frame), 128)) + frame
    thumbnail = await renderer.render(tag + recording())
    assert thumbnail.format == "audio" and is_near(colour_at(thumbnail), RED)


async def test_playlists_are_not_followed(renderer, tmp_path):
    (tmp_path / "a.ts").write_bytes(film([FLAG] * 5, "mpegts", "mpeg2video"))
    with unvisited_address() as address:
        for place in address, tmp_path:
            hls = f"#EXTM3U\n#EXT-X-TARGETDURATION:1\n#EXTINF:1,\n{place}/a.ts\n#EXT-X-ENDLIST\n"
            for playlist in hls, f"ffconcat version 1.0\nfile {place}/a.ts\n":
                assert (await renderer.render(playlist.encode(), "a.avi")).format == "text"
                tagged = b"ID3\3\0\0\0\0\0\0" + playlist.encode()
                assert (await refusal(renderer, tagged, "a.m3u8")).code == "corrupt"


async def test_size_limit_applies_to_what_is_read(renderer, tmp_path):
    long_film(tmp_path / "a.mp4", FLAG, 2 * 10**9)
    assert is_near(colour_at(await renderer.render(tmp_path / "a.mp4"), y=0.2), RED)
    async with Renderer(RenderOptions(max_file_bytes=1000)) as strict:
        assert (await refusal(strict, tmp_path / "a.mp4")).code == "too_large"


@pytest.mark.parametrize(
    ("container", "options"),
    [("mp4", {"movflags": "frag_keyframe+empty_moov+skip_trailer"}), ("matroska", {"live": "1"})],
)
async def test_dark_video_with_no_index_is_read_only_in_part(renderer, container, options):
    content, sizes = padded_film(Image.new("RGB", (64, 64)), container, 200, **options), []

    async def read(wanted):
        sizes.append(len(wanted))
        yield Chunk(content[wanted.start : wanted.stop], len(content), "1")

    thumbnail = await renderer.render(await Original.open(read))
    assert thumbnail.format == "video" and sum(sizes) < 31 * 2**20


async def test_raw_photo_is_developed(renderer):
    thumbnail = await renderer.render(dng_of(FLAG.reduce(4)), "a.tif")
    (red, _, blue, _), (low_red, _, low_blue, _) = (colour_at(thumbnail, y=y) for y in (0.2, 0.8))
    assert thumbnail.format == "raw" and red > 2 * blue and low_blue > 2 * low_red
