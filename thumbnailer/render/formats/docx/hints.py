"""What draw.js must be told about a Word document."""

import re

from pydantic import JsonValue

from ...messages import MAX_DRAWN_TEXT
from ..ooxml.package import Package
from ..ooxml.repairs import EAST_ASIAN_LETTER
from .background import Background


def hints_for(package: Package, background: Background) -> dict[str, JsonValue]:
    return {
        "withoutPaper": not background.is_plain,
        "textColour": background.text_colour,
        "hasEastAsianText": bool(re.search(EAST_ASIAN_LETTER, package.read(package.main))),
        "maxText": MAX_DRAWN_TEXT,
    }
