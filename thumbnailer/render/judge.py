"""Decides whether a cover is a true picture of its file. Nothing else does."""

from .errors import ErrorCode, RenderError
from .messages import CoverFacts

# Shares of the page. Below the first there is only a speck, such as a page number.
LEAST_INK = 0.0005
# A page of text is about 10% ink, so this is a fifth of what the lost part would have had.
LEAST_INK_FOR_LOSS = 0.02


def judge(cover: CoverFacts) -> bool:
    """Return whether the cover is incomplete. Raise if it is too far gone to be shown."""
    loss = cover.loss
    if loss and cover.ink < max(LEAST_INK, loss.share * LEAST_INK_FOR_LOSS):
        if loss.why == "damage":
            raise RenderError(ErrorCode.CORRUPT, "The content of the first page is damaged.")
        raise RenderError(ErrorCode.UNSUPPORTED, "Most of the first page cannot be drawn.")
    if cover.has_content and cover.is_white and not cover.ink:
        raise RenderError(ErrorCode.UNSUPPORTED, "Nothing on the first page can be drawn.")
    return loss is not None
