"""Where a sheet has check boxes, buttons or embedded objects, none of which the engine renders."""

import re
from collections.abc import Iterator

from ..cells import Area
from .rows import Sheet

# Excel writes these in VML that is often not well-formed, so we search it.
ANCHOR = re.compile(
    rb"""ObjectType=["'](?!Note)(?s:.*?)Anchor>""" + rb"\s*(\d{1,7}),\s*-?\d+,?" * 4
)
# `UIObj` marks the arrow of a filter or of a list of valid values.
UNSEEN = re.compile(rb"visibility\s*:\s*hidden|UIObj")


def areas_of_controls(sheet: Sheet) -> Iterator[Area]:
    for part in sheet.package.related(sheet.part, "vmlDrawing"):
        for shape in re.split(rb"</\w+:shape>", sheet.package.read(part)):
            if (anchor := ANCHOR.search(shape)) and not UNSEEN.search(shape):
                left, top, right, bottom = (int(place) + 1 for place in anchor.groups())
                yield Area(top, left, bottom, right)
