from dataclasses import dataclass

MAX_SIZE = 256
# Pages are drawn this many times larger, then reduced: small text keeps its weight.
OVERSAMPLING = 2


@dataclass(frozen=True, kw_only=True)
class RenderOptions:
    """Limits and engine settings for a `Renderer`. Times are in seconds."""

    size: int = MAX_SIZE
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

    def __post_init__(self) -> None:
        checked_size(self.size)
        for name in "timeout", "concurrency", "browser_max_documents":
            if not getattr(self, name) > 0:
                raise ValueError(f"{name} must be above 0")


def checked_size(size: int) -> int:
    if not 1 <= size <= MAX_SIZE:
        raise ValueError(f"size must be from 1 to {MAX_SIZE}")
    return size
