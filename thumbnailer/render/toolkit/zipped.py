"""The entries of a ZIP container, found however untidily they are named."""

import io
import re
import zipfile
from typing import IO, BinaryIO
from urllib.parse import unquote

from lxml import etree

from ..errors import ErrorCode, RenderError, encrypted, in_units
from .damage import Damaged, decoding
from .xml import parse_xml

IS_ENCRYPTED = 0x1
FIRST_OF_SEVERAL = b"PK\7\x08"
# The locator holds the number of the part with the directory, the directory's offset, and the
# number of parts.
ZIP64_LOCATOR = re.compile(rb"(PK\x06\x07)....(.{8})....(?=PK\x05\x06)", re.DOTALL)


class Zip:
    def __init__(self, stream: BinaryIO, max_unpacked_bytes: int) -> None:
        self._archive = _opened(stream)
        self.entries = self._archive.infolist()
        self._by_key = {_key(entry.filename): entry for entry in self.entries}
        self._limit = max_unpacked_bytes
        # zipfile never yields more than an entry declares, so the sum is a true bound.
        self._unpacked_bytes = sum(entry.file_size for entry in self.entries)

    @property
    def names(self) -> list[str]:
        """Each file once, as `find` spells it."""
        return [_tidy(entry.filename) for entry in self._by_key.values() if not entry.is_dir()]

    def find(self, name: str) -> str | None:
        """Return the name as the archive spells it, or None if it has no such entry."""
        entry = self._by_key.get(_key(name))
        return _tidy(entry.filename) if entry else None

    def size(self, name: str) -> int:
        return self._entry(name).file_size

    def open(self, name: str) -> IO[bytes]:
        if self._unpacked_bytes > self._limit:
            message = f"The file unpacks to more than the limit of {in_units(self._limit)}."
            raise RenderError(ErrorCode.TOO_LARGE, message)
        entry = self._entry(name)
        if entry.flag_bits & IS_ENCRYPTED:
            raise encrypted()
        with decoding():
            try:
                return self._archive.open(entry)
            except NotImplementedError:
                message = "The file's ZIP compression method is not supported."
                raise RenderError(ErrorCode.UNSUPPORTED, message) from None

    def read(self, name: str, size: int = -1) -> bytes:
        with self.open(name) as stream, decoding():
            return stream.read(size)

    def xml(self, name: str) -> etree._Element:
        return parse_xml(self.read(name))

    def _entry(self, name: str) -> zipfile.ZipInfo:
        if entry := self._by_key.get(_key(name)):
            return entry
        raise Damaged(f"{name} is missing")


def _opened(stream: BinaryIO) -> zipfile.ZipFile:
    try:
        # Every byte survives this code page, so a name with no stated encoding can be decoded
        # properly later.
        return zipfile.ZipFile(stream, metadata_encoding="cp437")
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError) as error:
        detail = str(error)
    stream.seek(0)
    if "multiple disks" in detail and (joined := _as_only_part(stream.read())):
        return _opened(joined)
    if stream.read(len(FIRST_OF_SEVERAL)) == FIRST_OF_SEVERAL:
        message = "This is the first part of a split archive. Only the last has the directory."
        raise RenderError(ErrorCode.UNSUPPORTED, message)
    message = "The file's ZIP container is damaged or cut short."
    raise RenderError(ErrorCode.CORRUPT, message, detail=detail)


def _as_only_part(content: bytes) -> BinaryIO | None:
    """Relabel the last part of a large split archive as the only part. Otherwise zipfile refuses to
    list it.
    """
    whole = ZIP64_LOCATOR.sub(
        lambda locator: locator[1] + bytes(4) + locator[2] + b"\1\0\0\0", content
    )
    return None if whole == content else io.BytesIO(whole)


def _tidy(name: str) -> str:
    return name.replace("\\", "/").lstrip("/")


def _key(name: str) -> str:
    return unquote(_tidy(name)).lower()
