"""A converter's whole life: it confines itself, starts LibreOffice, and serves one document."""

import os
import resource
import shutil
from functools import partial
from pathlib import Path

from ....errors import type_and_location
from ...errors import ErrorCode, RenderError, SetupError, out_of_memory
from ...messages import Convert, Converted, ErrorReport
from ..sandbox.child_channel import ChildChannel
from ..sandbox.confinement import Confinement, WritableFolder
from ..sandbox.fork_server_main import ChildProgram
from ..sandbox.memory import is_near_cap, peak_bytes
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
        readable = [*READABLE, str(library.parents[1])]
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
    while True:
        task = parent.receive(Convert)
        try:
            parent.send(_convert(office, task, parent.descriptors, scratch))
        except RenderError as error:
            # When it is refused memory, LibreOffice may carry on and call the file unreadable.
            peak, cap = (
                peak_bytes(resource.getrusage(resource.RUSAGE_SELF)),
                request.max_memory_bytes,
            )
            is_out_of_memory = is_near_cap(peak, cap)
            parent.send(
                ErrorReport.of(out_of_memory(cap, "converter") if is_out_of_memory else error)
            )
        except OSError as error:
            parent.send(ErrorReport.of(could_not_write(str(error))))


def _convert(office: LibreOfficeKit, task: Convert, files: list[int], scratch: Path) -> Converted:
    source, target = scratch / f"document.{task.extension}", scratch / f"converted.{task.to}"
    with open(source, "wb") as copy:
        copy.write(task.payload)
        for descriptor in files:
            with open(descriptor, "rb") as file:
                file.seek(0)
                shutil.copyfileobj(file, copy)
    target.unlink(missing_ok=True)
    (scratch / "note").write_text("unreadable")
    office.run("Convert", source.name, target.name)
    source.unlink()
    outcome, _, error = (scratch / "note").read_text(errors="replace").partition("\n")
    if outcome == "converted":
        return Converted(payload=target.read_bytes())
    if outcome == "unreadable":
        raise RenderError(ErrorCode.CORRUPT, "LibreOffice cannot read the file.", detail=error)
    raise could_not_write(error)
