"""The service's side of the converters."""

import asyncio
import os
import shutil
import tempfile
from pathlib import Path

from ...errors import NoRoom, RenderError, SetupError, in_units
from ...messages import Convert, Converted, Refusal
from ...options import RenderOptions
from ..fonts import write_stand_ins
from ..sandbox.fork_server import START_TIMEOUT, ForkedChild, ForkServer
from ..sandbox.protocol import Fork, Ready
from .discovery import find_library, missing_parts
from .protocol import Start

# LibreOffice gets a copy of the file, makes its own, and takes the pictures out of that.
COPIES = 3
BASE_ROOM = 8 * 2**20


class ConverterServer(ForkServer):
    program_module = f"{__package__}.converter_main"
    child_name = "converter"

    def __init__(self, options: RenderOptions) -> None:
        super().__init__(options)
        self.library = find_library(options.libreoffice_path)

    def new_child(self) -> "Converter":
        return Converter(self)


class Converter(ForkedChild):
    def __init__(self, converters: ConverterServer) -> None:
        super().__init__(converters)
        self.layers: list[str] = []
        self._library = converters.library
        self._scratch: str | None = None

    async def start(self, format: str | None) -> None:
        await self.fork(Fork(preload=[]))
        try:
            _require_room(BASE_ROOM)
            self._scratch = tempfile.mkdtemp(prefix="thumbnailer-converter-")
            await asyncio.to_thread(write_stand_ins, Path(self._scratch))
            most = int(self.options.max_unpacked_bytes)
            request = Start(library=str(self._library), scratch=self._scratch, max_file_bytes=most)
            async with asyncio.timeout(START_TIMEOUT):
                self.layers = (await self.ask(request, Ready)).layers
        except SetupError:
            raise
        except RenderError as error:
            message = "LibreOffice does not start. Run `thumbnailer doctor`."
            raise SetupError(message, cause=error.cause, detail=error.detail) from None
        except OSError as error:
            raise SetupError(f"LibreOffice cannot be started: {error.strerror}.") from None

    async def convert(self, task: Convert, file: int) -> Converted | Refusal:
        if not self.is_alive:  # of an earlier figure in this document
            raise self._server.crashed("converter: gone")
        room = BASE_ROOM + COPIES * (len(task.payload) or os.fstat(file).st_size)
        _require_room(room)
        result = await self.ask(
            task, Converted, Refusal, descriptors=[] if task.payload else [file]
        )
        assert isinstance(result, Converted | Refusal) and self._library
        if isinstance(result, Converted):
            return result
        # With no room, or with a part not installed, a sound file fails just as a damaged one does.
        if result.reason == "unwritable" or not _has_room(room):
            # This file may be what filled it, so the room is freed, and it is no outage.
            await self.close()
            message = "LibreOffice could not write its files. Is TMPDIR large enough?"
            raise SetupError(message, cause=f"converter: {result.reason}", detail=result.detail)
        return Refusal(reason="absent") if missing_parts(self._library) else result

    async def close(self) -> None:
        try:
            await super().close()
        finally:
            if self._scratch:
                shutil.rmtree(self._scratch, ignore_errors=True)


def _has_room(size: int) -> bool:
    return shutil.disk_usage(tempfile.gettempdir()).free >= size


def _require_room(size: int) -> None:
    if not _has_room(size):
        raise NoRoom(f"LibreOffice needs {in_units(size)} free in TMPDIR for this file.")
