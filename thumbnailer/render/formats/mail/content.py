"""What a message shows, whichever format the message came in."""

import html
import io
import re
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from datetime import datetime

from ...errors import ErrorCode, RenderError
from ...toolkit.card import Card
from ...toolkit.inlining import Resource
from ...toolkit.input_file import InputFile
from ...toolkit.open_elements import closed
from ...toolkit.web_page import WebPage, plain_block
from ..embedded import readable_picture

# More photos or text than this would be below the foot of the thumbnail.
MAX_PHOTOS, MAX_CHARACTERS = 3, 10_000
MIN_PHOTO_SIZE, PAGE_PHOTO_SIZE = 640, 1500
PHOTO_NAME = re.compile(r".*\.(jpe?g|png|gif|webp|heic|heif|avif|bmp|tiff?)", re.IGNORECASE)
UNSEEN = re.compile(r"<(head|style|script|title)\b.*?(</\1|\Z)|<!--.*?(-->|\Z)", re.I | re.S)
VISIBLE = re.compile(r"(?:^|>)[^<>]*?\w|<(?:img|svg)\b|background", re.IGNORECASE)
# Mail programs show a body that sets no style of its own like this. It goes after any doctype.
STYLE = '<style>:where(body) { margin: 16px 32px; font-family: "Noto Sans", sans-serif }</style>'
DOCTYPE = re.compile(r"(\s*<!doctype[^>]*>)?", re.IGNORECASE)
PGP_MESSAGE = re.compile(r"\s*-----BEGIN PGP MESSAGE-----")


def encrypted_message() -> RenderError:
    return RenderError(ErrorCode.ENCRYPTED, "The message is encrypted.")


@dataclass
class Mail:
    file: InputFile
    is_whole: bool
    """It is read for its pages. A thumbnail needs only its start."""
    subject: str = ""
    sender: str = ""
    sender_address: str = ""
    to: str = ""
    cc: str = ""
    date: datetime | None = None
    sections: list[str] = field(default_factory=list)
    """The pieces of the body in order, each in HTML."""
    resources: dict[str, Resource] = field(default_factory=dict)
    address: str = ""
    attachments: list[str] = field(default_factory=list)
    """Their names."""
    invitation: Card | None = None
    _photo_count: int = 0
    _attached_photos: list[Callable[[], bytes]] = field(default_factory=list)

    @property
    def is_blank(self) -> bool:
        shown = (html.unescape(UNSEEN.sub("<", section)) for section in self.sections)
        return not any(map(VISIBLE.search, shown))

    @property
    def body(self) -> WebPage:
        joined = "".join([*map(closed, self.sections[:-1]), *self.sections[-1:]])
        markup = DOCTYPE.sub(lambda doctype: doctype[0] + STYLE, joined, count=1)
        return WebPage(markup, self.resources, self.address)

    def add_text(self, text: str) -> None:
        if PGP_MESSAGE.match(text):
            raise encrypted_message()
        if text.strip():
            self.sections.append(
                plain_block(text if self.is_whole else text.strip()[:MAX_CHARACTERS])
            )

    def add_attachment(
        self, name: str, media_type: str, read: Callable[[], bytes], *, is_inline: bool = False
    ) -> None:
        """`read` is called only if the content is shown."""
        if name.lower().endswith(".rpmsg") or "rpmsg" in media_type:
            raise RenderError(ErrorCode.ENCRYPTED, "The message is protected by rights management.")
        if media_type.startswith("image/") or PHOTO_NAME.fullmatch(name):
            if is_inline and self._add_photo(read):
                return
            self._attached_photos.append(read)
        self.attachments.append(name or "(No name)")

    def show_attached_photos(self) -> None:
        """Call this if the body is blank, as the photos are then the whole message."""
        for read in self._attached_photos[: None if self.is_whole else MAX_PHOTOS]:
            self._add_photo(read)

    def _add_photo(self, read: Callable[[], bytes]) -> bool:
        """We decode it ourselves, because that is quicker and the browser cannot read HEIC."""
        if self._photo_count == MAX_PHOTOS and not self.is_whole:
            return False
        size = PAGE_PHOTO_SIZE if self.is_whole else max(self.file.size, MIN_PHOTO_SIZE)
        if not (photo := readable_picture(read(), replace(self.file, size=size))):
            return False
        photo.image.save(encoded := io.BytesIO(), "JPEG", quality=92)
        self._photo_count += 1
        address = f"cid:photo-{self._photo_count}.invalid"
        self.resources[address] = Resource("image/jpeg", encoded.getvalue())
        self.sections.append(
            f'<p><img src="{address}" style="max-width: 100%; max-height: 940px"></p>'
        )
        return True
