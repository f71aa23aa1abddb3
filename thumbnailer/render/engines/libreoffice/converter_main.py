"""A converter's whole life: it confines itself, starts LibreOffice, and serves one document."""

import os
import shutil
import zipfile
from functools import partial
from pathlib import Path
from urllib.parse import unquote

from ....errors import type_and_location
from ...errors import ErrorCode, RenderError, SetupError, out_of_memory
from ...messages import (
    MAX_OUTLINE,
    MAX_TITLE,
    SHEET_STATES,
    Convert,
    Converted,
    ConverterTask,
    Counted,
    ErrorReport,
    Message,
    OpenInConverter,
)
from ..fonts import FONTS
from ..sandbox.child_channel import ChildChannel
from ..sandbox.confinement import Confinement, WritableFolder
from ..sandbox.fork_server_main import ChildProgram
from ..sandbox.memory import exiting_if_stuck_near, has_been_near
from ..sandbox.protocol import Configure, Ready
from .kit import LibreOfficeKit
from .profile import write_profile
from .protocol import StartOffice, could_not_write

READABLE = ("/etc/libreoffice", "/var/lib/libreoffice", "/var/spool/libreoffice")


def set_up(request: Configure) -> ChildProgram:
    """The fork server stays unconfined, because each converter needs namespaces of its own."""
    return ChildProgram([], partial(_serve, request))


def _serve(request: Configure, parent: ChildChannel) -> None:
    start = parent.receive(StartOffice)
    scratch, library = Path(start.scratch), Path(start.library)
    try:
        write_profile(scratch / "profile")
        readable = [*READABLE, str(FONTS), str(library.parents[1])]
        confinement = Confinement(
            request, readable, WritableFolder(start.scratch, start.max_file_bytes)
        )
        confinement.enter()
        os.environ.update(
            HOME=start.scratch,
            TMPDIR=start.scratch,
            LANG="C.UTF-8",
            # With GStreamer's plug-ins, LibreOffice stalls on a slide that has a sound.
            GST_PLUGIN_SYSTEM_PATH="",
            GST_REGISTRY_UPDATE="no",
        )
        office = LibreOfficeKit(library, scratch / "profile")
        office.run("WriteNote", "started")
        (scratch / "note").stat()  # If the note exists, our Basic macros run.
    except SetupError as error:
        return parent.send(ErrorReport.of(error))
    except (OSError, AttributeError) as error:
        problem = SetupError("LibreOffice does not start.", cause=type_and_location(error))
        return parent.send(ErrorReport.of(problem))
    parent.send(Ready(layers=confinement.layers))
    workspace, cap = Workspace(office, scratch), request.max_memory_bytes
    while True:
        task = parent.receive(OpenInConverter, Convert)
        # When it is refused memory, LibreOffice may wait for one of its own threads for ever, or
        # carry on and call the file unreadable.
        try:
            with exiting_if_stuck_near(cap):
                answer = workspace.perform(task, parent.descriptors)
            parent.send(answer)
        except RenderError as error:
            reason = out_of_memory(cap, "converter") if has_been_near(cap) else error
            parent.send(ErrorReport.of(reason))
        except OSError as error:
            parent.send(ErrorReport.of(could_not_write(str(error))))


class Workspace:
    """The files in the scratch folder, and the calls to convert.bas that work on them."""

    def __init__(self, office: LibreOfficeKit, scratch: Path) -> None:
        self._office = office
        self._scratch = scratch
        self._open: dict[int, Path] = {}

    def perform(self, task: ConverterTask, files: list[int]) -> Message:
        if isinstance(task, Convert):
            return self._converted(self._open[task.handle], task.to, task.page)
        assert isinstance(task, OpenInConverter)
        if former := self._open.pop(task.handle, None):
            self._run("close", former.name, "", 0)
            former.unlink()
        source = self._copy(f"document{task.handle}.{task.extension}", task.payload, files)
        self._office.stop_idle_work()
        count, *addresses = self._run("open", source.name, "", 0).splitlines()
        self._open[task.handle] = source
        names = (unquote(address.removeprefix("file:///"))[:MAX_TITLE] for address in addresses)
        outline = list(zip(names, range(1, MAX_OUTLINE + 1), strict=False))
        return Counted(pages=int(count), outline=outline)

    def _copy(self, name: str, payload: bytes, files: list[int]) -> Path:
        with open(self._scratch / name, "wb") as copy:
            copy.write(payload)
            for descriptor in files:
                with open(descriptor, "rb") as file:
                    file.seek(0)
                    shutil.copyfileobj(file, copy)
        return self._scratch / name

    def _converted(self, source: Path, extension: str, page: int) -> Converted:
        target = self._scratch / f"converted.{extension}"
        target.unlink(missing_ok=True)
        self._run("convert", source.name, target.name, page)
        if extension == "xlsx":
            with zipfile.ZipFile(target, "a") as book:
                book.write(f"{target}.sheets", SHEET_STATES)
        return Converted(payload=target.read_bytes())

    def _run(self, action: str, source: str, target: str, page: int) -> str:
        """Return what the note says after its outcome, or raise if that is a failure."""
        note = self._scratch / "note"
        note.write_text("unreadable")
        self._office.run("Perform", action, source, target, str(page))
        outcome, _, rest = note.read_text(errors="replace").partition("\n")
        if outcome == "done":
            return rest
        if outcome == "unreadable":
            raise RenderError(ErrorCode.CORRUPT, "LibreOffice cannot read the file.", detail=rest)
        raise could_not_write(rest)
