"""Holds each engine's page to the text that Word had on its own."""

from dataclasses import replace

from ...errors import ErrorCode, RenderError
from ...messages import Loss
from ...toolkit.cover import Cover, on_white
from ...toolkit.input_file import InputFile
from ...toolkit.xml import parse_xml
from ..ooxml.excerpt import ExcerptCover
from .first_page import FirstPageText, has_unmarked_breaks
from .page_text import text_of_pdf

# A title page has little ink even when it is whole, so this loss claims no share of the page.
LOST_TEXT = Loss(reason="engine", share=0)
# A full page has ink between these shares of its height, just above any footer.
FOOT = (0.72, 0.9)


class TextCheck:
    def __init__(self) -> None:
        self._expected: FirstPageText | None = None
        self._lost_share = 0.0
        self._may_be_whole = False
        self._engines_agree = False

    def of_excerpt(self, file: InputFile, cover: ExcerptCover) -> tuple[Loss, ...]:
        self._expected = FirstPageText(parse_xml(cover.xml), is_only_page=cover.pages == 1)
        self._lost_share = self._expected.lost_share(cover.text)
        if not self._lost_share:
            return ()
        # Word leaves some breaks unmarked, so the first mark may belong to a later page.
        self._may_be_whole = (
            cover.pages != 1
            and (_is_full(cover) or self._expected.is_spaced_out)
            and self._expected.lacks_only_end(cover.text)
        )
        if self._may_be_whole and has_unmarked_breaks(file):
            self._lost_share = 0
            return ()
        return (LOST_TEXT,)

    def of_pdf(self, pdf: InputFile) -> tuple[Loss, ...]:
        """Raise `RenderError` unless LibreOffice has drawn most of the text that ours left out."""
        if not (self._expected and self._lost_share):
            return ()
        lost_share = self._expected.lost_share(text_of_pdf(pdf))
        if lost_share > self._lost_share / 2:
            self._engines_agree = True
            raise RenderError(ErrorCode.UNSUPPORTED, "LibreOffice leaves out the text too.")
        return (LOST_TEXT,) if lost_share else ()

    def settled(self, cover: Cover) -> Cover:
        """If our page may be whole, and LibreOffice's ends there too, nothing is lost."""
        if not (self._may_be_whole and self._engines_agree):
            return cover
        return replace(cover, losses=tuple(loss for loss in cover.losses if loss is not LOST_TEXT))


def _is_full(cover: Cover) -> bool:
    top, bottom = (round(share * cover.image.height) for share in FOOT)
    foot = on_white(cover.image).crop((0, top, cover.image.width, bottom))
    return foot.getcolors(1) is None
