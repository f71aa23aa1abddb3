"""Video and audio. What a file holds decides which it is, as they share their containers."""

import io
from dataclasses import replace

import av
from av.stream import Disposition

from ...errors import ErrorCode, RenderError, file_too_large
from ...toolkit.damage import decoding
from ...toolkit.document import Document
from ...toolkit.picture import Picture
from ..embedded import embedded_cover
from .frames import telling_frame
from .waveform import draw_waveform

# No playlist, and nothing else that could name another file.
OPTIONS = {
    "format_whitelist": "mov,matroska,avi,asf,mpeg,mpegts,mpegvideo,flv,ogg,mp3,flac,wav,aiff,aac",
    "protocol_whitelist": "none",
    "probesize": "2000000",
}
# A better frame is not sought once this much has been read.
ENOUGH_BYTES = 16 * 2**20


class Metered(io.RawIOBase):
    """The size limit applies to what is read."""

    def __init__(self, document: Document) -> None:
        self.count = 0
        self._file, self._limit = document.rewound(), document.limits.max_file_bytes

    def read(self, size: int = -1) -> bytes:
        self.count += len(data := self._file.read(size))
        if self.count > self._limit:
            raise file_too_large(self._limit)
        return data

    def seek(self, offset: int, whence: int = 0) -> int:
        return self._file.seek(offset, whence)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True


def prepare(document: Document) -> Picture:
    file = Metered(document)
    with decoding(), av.open(file, "r", options=OPTIONS, metadata_errors="replace") as container:
        art = [it for it in container.streams.video if it.disposition & Disposition.attached_pic]
        films = [it for it in container.streams.video if it not in art]
        if any(it.codec_context is None for it in films or container.streams.audio):
            raise RenderError(ErrorCode.UNSUPPORTED, "The file's codec is unknown, or protected.")
        if films:
            film = max(films, key=lambda it: it.width * it.height)
            picture = telling_frame(container, film, document, lambda: file.count < ENOUGH_BYTES)
            return replace(picture, format="video")
        if not container.streams.audio:
            raise RenderError(ErrorCode.EMPTY, "The file has neither picture nor sound.")
        if art:
            picture = embedded_cover(bytes(next(container.demux(art[0]))), document)
        else:
            picture = draw_waveform(container)
        return replace(picture, format="audio")
