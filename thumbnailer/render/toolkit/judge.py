"""Decides whether a cover is a true picture of its file, and when to try another engine."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from ..errors import ErrorCode, Fault, RenderError
from ..messages import LossReason, Noted, NoteFallback
from .cover import Cover, on_white
from .damage import DAMAGE
from .input_file import InputFile

# On a page that has lost something, a pixel is ink if it is this many grey levels from the paper.
INK_CONTRAST = 12
# With less ink than this share of the page, there is only a speck, such as a page number.
LEAST_INK = 0.0005
# A page of text is about 10% ink, so this is a fifth of the ink that the lost part would have had.
LEAST_INK_FOR_LOSS = 0.02
# The error for a page that has lost nearly everything. With several reasons, the first here wins.
ERRORS_FOR_LOSS: dict[LossReason, tuple[ErrorCode, str]] = {
    "damage": (ErrorCode.CORRUPT, "The content of the page is damaged."),
    "limit": (ErrorCode.TOO_LARGE, "The content of the page lies past what we read."),
    "engine": (ErrorCode.UNSUPPORTED, "Most of the page cannot be rendered."),
    "missing": (ErrorCode.UNSUPPORTED, "Most of the page cannot be rendered."),
}
# These say that there is nothing to show. An engine that was out of action might have disagreed.
NOTHING_TO_SHOW = (ErrorCode.CORRUPT, ErrorCode.UNSUPPORTED, ErrorCode.EMPTY)


def judge(cover: Cover) -> Cover:
    """Return the cover, or raise `RenderError` if too little of the page is left to show."""
    if cover.losses:
        lost_share = max(loss.share for loss in cover.losses)
        if _ink_share(cover) < max(LEAST_INK, lost_share * LEAST_INK_FOR_LOSS):
            raise RenderError(*ERRORS_FOR_LOSS[_gravest_reason(cover)])
    elif cover.has_content and on_white(cover.image).convert("L").getextrema() == (255, 255):
        raise RenderError(ErrorCode.UNSUPPORTED, "Nothing on the page can be rendered.")
    return cover


def with_fallback(
    file: InputFile, draw: Callable[[], Cover], fallback: Callable[[], Cover]
) -> Cover:
    """Use the fallback engine if the usual one fails on the file, or leaves something out."""
    try:
        cover = draw()
    except RenderError as error:
        # Given a file that we know to be damaged, the fallback would draw the remains as if whole.
        if error.fault is Fault.FILE:
            raise
        if better := _try_fallback(file, fallback, f"{error.code}: {error.cause}"):
            return better
        raise
    if cover.losses and _gravest_reason(cover) == "engine":
        cause = "a part was left out"
    elif cover.has_content and cover.is_flat:
        cause = "the page was blank"
    else:
        return cover
    better = _try_fallback(file, fallback, cause)
    return replace(better, pages=cover.pages) if better else cover


def final_error(error: RenderError, setbacks: Sequence[RenderError]) -> RenderError:
    """The reason to give, once every attempt has failed with `error`."""
    if error.code not in NOTHING_TO_SHOW:
        return error
    if setbacks:
        return setbacks[0]
    # Every engine had its chance, so the same file would get the same answer again.
    error.fault = Fault.FILE
    return error


def note_fallback(file: InputFile, cause: str) -> None:
    file.ask(NoteFallback(cause=cause[:200]), Noted)


def _try_fallback(file: InputFile, fallback: Callable[[], Cover], cause: str) -> Cover | None:
    note_fallback(file, cause)
    # Another engine may draw what ours could not, but not what the file itself has lost.
    carried = tuple(loss for loss in file.losses if loss.reason != "engine")
    try:
        cover = fallback()
        return None if cover.is_flat else judge(replace(cover, losses=cover.losses + carried))
    except (RenderError, *DAMAGE):
        return None


def _gravest_reason(cover: Cover) -> LossReason:
    reasons = {loss.reason for loss in cover.losses}
    return next(reason for reason in ERRORS_FOR_LOSS if reason in reasons)


def _ink_share(cover: Cover) -> float:
    counts = on_white(cover.image).convert("L").histogram()
    paper = max(range(256), key=counts.__getitem__)
    return 1 - sum(counts[max(0, paper - INK_CONTRAST) : paper + INK_CONTRAST + 1]) / sum(counts)
