"""Finds LibreOffice's program folder."""

import shutil
from pathlib import Path

from ...errors import SetupError

LIBRARIES = ("libmergedlo.so", "libsofficeapp.so")
USUAL_FOLDERS = ("usr/lib*/libreoffice/program", "opt/libreoffice*/program")
PARTS = ["writer", "calc", "impress", "draw"]
PACKAGES = [f"libreoffice-{part}-nogui" for part in PARTS]


def missing_parts(library: Path) -> list[str]:
    """Return the parts of LibreOffice that are not installed. Distributions package them
    separately.
    """
    registry = library.parents[1] / "share/registry"
    return [part for part in PARTS if not (registry / f"{part}.xcd").is_file()]


def find_library(configured: str | None) -> Path | None:
    """Return the shared library that has LibreOfficeKit, or None if it is absent or turned off."""
    if configured == "none":
        return None
    command = shutil.which(configured or "soffice")
    folders = [Path(command).resolve().parent] if command else []
    if configured:
        folders += [Path(configured), Path(configured, "program")]
    else:
        folders += [
            folder for pattern in USUAL_FOLDERS for folder in sorted(Path("/").glob(pattern))
        ]
    for library in (folder / name for folder in folders for name in LIBRARIES):
        if library.is_file():
            return library.resolve()
    if configured:
        raise SetupError(f"THUMBNAILER_LIBREOFFICE_PATH has no LibreOffice: {configured}")
    return None
