"""The service's side of the decoders."""

import asyncio
import os
from contextlib import suppress
from pathlib import Path

from ...errors import internal
from ...formats.registry import FORMATS
from ...messages import FIRST_RANGE_BYTES, Encoded, Identified, Identify, Limits, RenderPage
from ...options import RenderOptions
from ...original import Original
from ...thumbnail import Preview, Thumbnail, media_type_of
from ..processes import start_python, stop
from .fork_server import ForkedChild, ForkServer
from .protocol import Fork

MAX_NAME = 255
# A decoder cannot write Fontconfig's cache, and without one each decoder would scan every font. So
# we build the cache in a process of its own.
CACHE_FONTS = "import os; os.nice(19); import pyvips; pyvips.Image.text('x')"


class DecoderServer(ForkServer):
    program_module = f"{__package__}.decoder_setup"
    child_name = "decoder"

    def __init__(self, options: RenderOptions) -> None:
        super().__init__(options)
        self.formats_in_use: set[str] = set()
        self.broken_formats: dict[str, str] = {}
        self._caching_fonts: asyncio.subprocess.Process | None = None

    async def start(self) -> None:
        # The fork server can be given access only to folders that already exist.
        with suppress(OSError):
            Path(os.path.expanduser("~/.cache/fontconfig")).mkdir(parents=True, exist_ok=True)
        await super().start()
        self._caching_fonts = await start_python(CACHE_FONTS)

    def new_child(self) -> "Decoder":
        return Decoder(self)

    async def close(self) -> None:
        await super().close()
        if self._caching_fonts:
            await stop(self._caching_fonts)


class Decoder(ForkedChild):
    def __init__(self, decoders: DecoderServer) -> None:
        super().__init__(decoders)
        self._decoder_server = decoders

    async def start(self) -> None:
        forked = await self.fork(Fork(preload=sorted(self._decoder_server.formats_in_use)))
        self._decoder_server.broken_formats = forked.broken

    async def identify(
        self,
        file: int | Original,
        name: str,
        options: RenderOptions,
        *,
        has_changed_engine: bool,
        is_traced: bool,
    ) -> str:
        limits = Limits(**{field: int(getattr(options, field)) for field in Limits.model_fields})
        name = name[-MAX_NAME:].encode(errors="replace").decode()
        if isinstance(file, Original):
            head, length, descriptors = file.head[:FIRST_RANGE_BYTES], file.size, []
        else:
            head, length, descriptors = b"", None, [file]
        request = Identify(
            name=name,
            limits=limits,
            remote_length=length,
            payload=head,
            has_changed_engine=has_changed_engine,
            without_workarounds=list(options.without_workarounds),
            lists_workarounds=is_traced,
        )
        identified = await self.ask(request, Identified, descriptors=descriptors)
        if not (used := {identified.format, *identified.loaded}) <= FORMATS.keys():
            raise internal("a decoder named an unknown format")
        self._decoder_server.formats_in_use |= used
        return identified.format


def thumbnail_of(encoded: Encoded, identified_format: str, request: RenderPage) -> Thumbnail:
    if (format := encoded.format or identified_format) not in FORMATS:
        raise internal("a decoder named an unknown format")
    try:
        smallest, *previews = (
            (data, file.width, file.height)
            for data, file in zip(encoded.images(request), encoded.files, strict=True)
        )
    except ValueError:
        raise internal("invalid message from a decoder: not the images asked for") from None
    return Thumbnail(
        *smallest,
        media_type=media_type_of(request.format),
        format=format,
        pages=encoded.pages,
        placeholder=encoded.placeholder,
        incomplete=encoded.incomplete,
        previews=tuple(Preview(*preview) for preview in previews),
        engine=encoded.engine,
    )
