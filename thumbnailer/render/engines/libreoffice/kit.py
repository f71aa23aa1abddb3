"""LibreOfficeKit, the C interface. Unlike the `soffice` command, it opens no socket."""

from ctypes import CDLL, CFUNCTYPE, POINTER, c_char_p, c_int, c_void_p, cast
from pathlib import Path

# The index of `runMacro` in LibreOfficeKitClass's table of functions, and its C signature.
RUN_MACRO_AT, RUN_MACRO = 11, CFUNCTYPE(c_int, c_void_p, c_char_p)
SET_KIT_ACTIVE = "_ZN10comphelper14LibreOfficeKit9setActiveEb"
ACQUIRE_MAIN_LOCK = "_ZN11Application17AcquireSolarMutexEj"


class LibreOfficeKit:
    def __init__(self, library: Path, profile: Path) -> None:
        self._program = program = CDLL(str(library))
        start = program.libreofficekit_hook_2
        start.restype = c_void_p
        self._office = start(bytes(library.parent), profile.as_uri().encode())
        if not self._office:
            raise OSError("LibreOfficeKit did not start")
        # With kit mode off, LibreOffice acts as `soffice --headless` does. In kit mode it would lay
        # out comments and tool bars, and builds with no GUI lack the files for that.
        getattr(program, SET_KIT_ACTIVE)(False)
        methods = cast(self._office, POINTER(POINTER(c_void_p)))[0]
        self._run_macro = RUN_MACRO(methods[RUN_MACRO_AT])

    def stop_idle_work(self) -> None:
        """Hold the main lock for good, as `run` does for one call.

        Otherwise LibreOffice's own thread would work on an open document between calls. It would
        lay out comments, and builds with no GUI crash on that.
        """
        getattr(self._program, ACQUIRE_MAIN_LOCK)(1)

    def run(self, routine: str, *arguments: str) -> None:
        """Call a routine in convert.bas. The arguments must contain no comma or quote."""
        listed = ",".join(f'"{argument}"' for argument in arguments)
        self._run_macro(self._office, f"macro:///Standard.Converter.{routine}({listed})".encode())
