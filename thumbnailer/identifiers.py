"""The limits on text that the library stores, checked before PostgreSQL sees it."""

import re
from typing import TypeGuard

MAX_IDENTIFIER = 255
MAX_NAME = 1024
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def is_storable(value: object, longest: int) -> TypeGuard[str]:
    return isinstance(value, str) and 1 <= len(value) <= longest and not UNSTORABLE.search(value)


def is_identifier(value: object) -> TypeGuard[str]:
    """Whether this can be a document's id or a subject."""
    return is_storable(value, MAX_IDENTIFIER)
