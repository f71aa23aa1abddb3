"""Messages between the service and its parser process: a JSON header, then raw bytes.

Not pickle, because the parser reads strangers' files and its answers are not trusted.
"""

import json
import struct
from typing import Any

Header = dict[str, Any]

SIZES = struct.Struct("!II")


def frame(header: Header, payload_size: int) -> bytes:
    """Return what precedes a payload."""
    text = json.dumps(header).encode()
    return SIZES.pack(len(text), payload_size) + text
