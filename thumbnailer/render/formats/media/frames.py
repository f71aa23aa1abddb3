"""Finds an early frame that shows something, and makes it upright, square and sRGB."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from PIL import Image, ImageStat

from ...toolkit import vips
from ...toolkit.colour import Cicp, convert_to_srgb
from ...toolkit.cover import Cover, from_vips, to_vips
from ...toolkit.damage import Damaged
from ...toolkit.input_file import InputFile

# We decode the opening, which may be a fade, and look at a frame at each step. After that we visit
# only key frames, at the later times.
OPENING_SECONDS, OPENING_STEP, MAX_OPENING_FRAMES = 4, 0.4, 250
LATER_SECONDS = (6, 12, 25, 60)
# A frame shows something if its brightness has this standard deviation, out of 255.
ENOUGH_CONTRAST = 14
STILL_FADING = 1.04


def representative_frame(
    container: InputContainer,
    video: av.VideoStream,
    file: InputFile,
    on_frame: Callable[[], None],
) -> Cover:
    vips.check_pixels(video.width, video.height, file)
    best, most, before = None, -1.0, None
    for frame in _candidates(container, video):
        on_frame()
        contrast = max(ImageStat.Stat(_reduced(frame, 32, 32)).stddev)
        if contrast > most:
            best, most = frame, contrast
        if contrast >= ENOUGH_CONTRAST and (before is None or contrast <= before * STILL_FADING):
            break
        before = contrast
    if best is None:
        raise Damaged("no frame can be decoded")

    width, height = best.width * float(video.sample_aspect_ratio or 1), best.height
    scale = min(1, file.size / max(width, height))
    image = _reduced(best, max(1, round(width * scale)), max(1, round(height * scale)))
    if not (cicp := Cicp(best.color_primaries, best.color_trc)).is_srgb:
        image = from_vips(convert_to_srgb(to_vips(image).copy(interpretation="srgb"), cicp))
    return Cover(image.rotate(round(best.rotation / 90) * 90, expand=True))


def _candidates(container: InputContainer, video: av.VideoStream) -> Iterator[av.VideoFrame]:
    start, due = None, 0.0
    # Damage further on does not spoil the frames that we already have.
    with suppress(av.FFmpegError):
        for count, frame in enumerate(container.decode(video)):
            time = frame.time if frame.time is not None else count / 25
            start = time if start is None else start
            if time - start >= due:
                yield frame
                due = time - start + OPENING_STEP
            if time - start > OPENING_SECONDS or count > MAX_OPENING_FRAMES:
                break
        else:
            return
        for seconds in LATER_SECONDS:
            container.seek(int(((start or 0) + seconds) * av.time_base), backward=False)
            if later := next(container.decode(video), None):
                yield later


def _reduced(frame: av.VideoFrame, width: int, height: int) -> Image.Image:
    plane = frame.reformat(width, height, "rgb24", interpolation="AREA").planes[0]
    return Image.frombytes("RGB", (width, height), bytes(plane), "raw", "RGB", plane.line_size)
