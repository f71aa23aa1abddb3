"""The settings of a `Renderer`, and the sizes that it can render."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import get_args

from .thumbnail import PageFormat

# The longer side of a thumbnail, and of a preview.
MAX_SIZE = 256
MAX_PREVIEW_SIZE = 2048
PAGE_SIZE = 1024
# A page for a thumbnail is rendered this many times larger and then reduced, so that small text
# keeps its weight.
OVERSAMPLING = 2


@dataclass(frozen=True, kw_only=True)
class RenderOptions:
    """Limits and engine settings for a `Renderer`. Times are in seconds."""

    size: int = MAX_SIZE
    preview_sizes: tuple[int, ...] = ()
    timeout: float = 60
    concurrency: int = 1
    max_file_bytes: int = 256 * 2**20
    max_pixels: int = 300_000_000
    max_unpacked_bytes: int = 2 * 2**30
    max_memory_bytes: int = 2 * 2**30
    decoder_sandbox: bool = True
    browser_path: str | None = None
    browser_sandbox: bool = True
    browser_idle_timeout: float = 60
    browser_max_documents: int = 500
    libreoffice_path: str | None = None
    keep_warm: bool = False
    keep_inputs_in: str | None = None
    """A folder in which to save all that the browser and LibreOffice are given."""
    without_workarounds: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        checked_size(self.size)
        checked_preview_sizes(self.preview_sizes)
        for name in "timeout", "concurrency", "browser_max_documents":
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")


def checked_size(size: int) -> int:
    if not 1 <= size <= MAX_PREVIEW_SIZE:
        raise ValueError(f"size must be from 1 to {MAX_PREVIEW_SIZE}")
    return size


def checked_page(number: int) -> int:
    if number < 1:
        raise ValueError("pages are numbered from 1")
    return number


def checked_format(format: PageFormat) -> PageFormat:
    if format not in get_args(PageFormat):
        raise ValueError(f"format must be one of {', '.join(get_args(PageFormat))}")
    return format


def checked_preview_sizes(sizes: Iterable[int]) -> tuple[int, ...]:
    ordered = tuple(sorted(set(sizes)))
    if not all(MAX_SIZE < size <= MAX_PREVIEW_SIZE for size in ordered):
        raise ValueError(f"preview sizes must be from {MAX_SIZE + 1} to {MAX_PREVIEW_SIZE}")
    return ordered


def render_size(size: int) -> int:
    """The longer side at which to render a page for a picture of this size."""
    return max(size, OVERSAMPLING * min(size, MAX_SIZE))
