"""The parts of a package, and the relationships that link them."""

import posixpath
from dataclasses import dataclass

from lxml import etree

from ...toolkit.damage import Damaged
from ...toolkit.zipped import Zip

CONTENT_TYPES = "[Content_Types].xml"


@dataclass(frozen=True)
class Relationship:
    id: str
    type: str
    target: str
    is_external: bool = False

    @property
    def kind(self) -> str:
        return self.type.rpartition("/")[2]


class Package:
    def __init__(self, zip: Zip, usual_main: str) -> None:
        self.open, self.read, self.xml, self.size = zip.open, zip.read, zip.xml, zip.size
        self._zip = zip
        self._relationships: dict[str, list[Relationship]] = {}
        main = next(iter(self.related("", "officeDocument")), None) or zip.find(usual_main)
        if not main:
            raise Damaged("the package has no main part")
        self.main = main

    def relationships(self, part: str) -> list[Relationship]:
        """The live links of a part, or of the package itself if `part` is empty."""
        if part not in self._relationships:
            listing = self._zip.find(relationships_part(part))
            elements = self.xml(listing).iterfind("{*}Relationship") if listing else ()
            found = (self._resolved(part, element) for element in elements)
            self._relationships[part] = [each for each in found if each]
        return self._relationships[part]

    def related(self, part: str, kind: str) -> list[str]:
        links = self.relationships(part)
        return [link.target for link in links if link.kind == kind and not link.is_external]

    def targets(self, part: str) -> dict[str, str]:
        return {link.id: link.target for link in self.relationships(part) if not link.is_external}

    def _resolved(self, source: str, element: etree._Element) -> Relationship | None:
        id, type, target = (element.get(name, "") for name in ("Id", "Type", "Target"))
        if element.get("TargetMode") == "External":
            return Relationship(id, type, target, is_external=True)
        path = posixpath.join("/", posixpath.dirname(source), target.replace("\\", "/"))
        part = self._zip.find(posixpath.normpath(path))
        return Relationship(id, type, part) if part else None


def relationships_part(part: str) -> str:
    folder, name = posixpath.split(part)
    return posixpath.join(folder, "_rels", f"{name}.rels")
