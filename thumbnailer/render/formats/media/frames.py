"""Finds an early frame that shows something, and makes it upright, square and sRGB."""

from collections.abc import Callable, Iterator
from contextlib import suppress

import av
from av.container import InputContainer
from PIL import Image, ImageStat

from ...toolkit import vips
from ...toolkit.colour import Signal, from_signal
from ...toolkit.damage import Damaged
from ...toolkit.document import Document
from ...toolkit.picture import Picture, from_vips, to_vips

# Through a fade at the start we decode, looking this often. Past that we only visit key frames.
OPENING_SECONDS, OPENING_STEP, MAX_OPENING_FRAMES = 4, 0.4, 250
LATER_SECONDS = (6, 12, 25, 60)
# The spread of brightness, out of 255, of a frame that shows something.
ENOUGH_CONTRAST = 14
STILL_FADING = 1.04


def telling_frame(
    container: InputContainer,
    film: av.VideoStream,
    document: Document,
    on_frame: Callable[[], None],
) -> Picture:
    vips.check_pixels(film.width, film.height, document)
    best, most, before = None, -1.0, None
    for frame in _candidates(container, film):
        on_frame()
        contrast = max(ImageStat.Stat(_reduced(frame, 32, 32)).stddev)
        if contrast > most:
            best, most = frame, contrast
        if contrast >= ENOUGH_CONTRAST and (before is None or contrast <= before * STILL_FADING):
            break
        before = contrast
    if best is None:
        raise Damaged("no frame can be decoded")

    width, height = best.width * float(film.sample_aspect_ratio or 1), best.height
    scale = min(1, document.size / max(width, height))
    image = _reduced(best, max(1, round(width * scale)), max(1, round(height * scale)))
    if not (signal := Signal(best.color_primaries, best.color_trc)).is_srgb:
        image = from_vips(from_signal(to_vips(image).copy(interpretation="srgb"), signal))
    return Picture(image.rotate(round(best.rotation / 90) * 90, expand=True))


def _candidates(container: InputContainer, film: av.VideoStream) -> Iterator[av.VideoFrame]:
    start, due = None, 0.0
    with suppress(av.FFmpegError):  # damage further on spoils no frame that we have
        for count, frame in enumerate(container.decode(film)):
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
            if later := next(container.decode(film), None):
                yield later


def _reduced(frame: av.VideoFrame, width: int, height: int) -> Image.Image:
    plane = frame.reformat(width, height, "rgb24", interpolation="AREA").planes[0]
    return Image.frombytes("RGB", (width, height), bytes(plane), "raw", "RGB", plane.line_size)
