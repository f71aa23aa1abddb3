"""Video and audio. What a file holds decides which it is, as they share their containers."""

import io
from dataclasses import replace

import av
import av.subtitles.stream  # or each decoder would import it
from av.stream import Disposition

from ...errors import ErrorCode, RenderError, file_too_large
from ...toolkit.cover import Cover
from ...toolkit.damage import decoding
from ...toolkit.input_file import InputFile
from ..embedded import embedded_cover
from .frames import representative_frame
from .waveform import draw_waveform

# No playlist, and nothing else that could name another file.
OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg,mp3,flac,wav,aiff,aac",
    "protocol_whitelist": "none",
    "probesize": "2000000",
    "fflags": "+discardcorrupt",
}
# A better frame is not sought past this. Without an index, a seek reads all that it passes.
ENOUGH_BYTES = 20 * 2**20
FRAGMENTED = b"mvex"


class Metered(io.RawIOBase):
    """The size limit applies to what is read."""

    def __init__(self, file: InputFile) -> None:
        self._count, self._has_frame = 0, False
        self._stream, self._limit = file.rewound(), file.limits.max_file_bytes

    def read(self, size: int = -1) -> bytes:
        if self._has_frame and self._count >= ENOUGH_BYTES:
            return b""
        self._count += len(data := self._stream.read(size))
        if self._count > self._limit:
            raise file_too_large(self._limit)
        return data

    def note_frame(self) -> None:
        self._has_frame = True

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._stream.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def prepare(file: InputFile) -> Cover:
    stream = Metered(file)
    # Or a fragmented MP4 would have the header of every fragment read first.
    options = OPTIONS | ({"fflags": "+discardcorrupt+ignidx"} if FRAGMENTED in file.head else {})
    with decoding(), av.open(stream, "r", options=options, metadata_errors="replace") as container:
        art = [it for it in container.streams.video if it.disposition & Disposition.attached_pic]
        videos = [it for it in container.streams.video if it not in art]
        if any(it.codec_context is None for it in videos or container.streams.audio):
            raise RenderError(ErrorCode.UNSUPPORTED, "The file's codec is unknown, or protected.")
        if videos:
            video = max(videos, key=lambda it: it.width * it.height)
            cover = representative_frame(container, video, file, stream.note_frame)
            return replace(cover, format="video")
        if not container.streams.audio:
            raise RenderError(ErrorCode.EMPTY, "The file has neither picture nor sound.")
        if art:
            cover = embedded_cover(bytes(next(container.demux(art[0]))), file)
        else:
            cover = draw_waveform(container, file)
        return replace(cover, format="audio")
