"""Facts from a PDF's objects. PDFium has opened the file, so one that pypdf cannot is ordinary."""

from contextlib import suppress
from typing import Any, BinaryIO

import pypdf

from ...toolkit.damage import Damaged, decoding

# Rights management before PDF 2.0 gave no sign but its attachment's name.
WRAPPED_NAMES = ("MicrosoftIRMServices", ".ppdf", ".pfile")


class Structure:
    def __init__(self, stream: BinaryIO) -> None:
        self._catalog: Any = {}
        self._attachments: list[Any] = []
        self._first_page: Any = {}
        with suppress(Damaged), decoding():
            reader = pypdf.PdfReader(stream)
            self._catalog = reader.root_object
            self._attachments = list(reader.attachment_list)
            self._first_page = reader.pages[0]

    def is_portfolio(self) -> bool:
        return "/Collection" in self._catalog

    def wraps_encrypted_file(self) -> bool:
        with suppress(Damaged), decoding():
            return any(
                each.associated_file_relationship == "/EncryptedPayload"
                or any(sign in each.name for sign in WRAPPED_NAMES)
                for each in self._attachments[:1]
            )
        return False

    def first_document(self) -> tuple[bytes, str] | None:
        """The content and name of the one that a portfolio opens with, or else of its first."""
        with decoding():
            initial = self._catalog["/Collection"].get("/D")
            for each in sorted(self._attachments, key=lambda it: it.name != initial):
                return each.content, each.alternative_name or each.name
        return None

    def has_damaged_first_page(self) -> bool:
        """PDFium draws a page whose instructions are lost as a blank one."""
        if "/Contents" not in self._first_page:
            return False
        try:
            with decoding():
                contents = self._first_page["/Contents"]
                streams = contents if isinstance(contents, list) else [contents]
                return any(map(_is_lost, (each.get_object() for each in streams)))
        except Damaged:
            return True


def _is_lost(stream: Any) -> bool:
    # Compressing nothing takes a few bytes.
    return not stream.get_data() and len(stream._data) > 16
