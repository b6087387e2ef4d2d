"""The parts of a zipped document, and the relationships between those of an Office file."""

import posixpath
from io import BytesIO
from urllib.parse import unquote
from xml.etree.ElementTree import Element
from zipfile import ZipFile

from yizhan.core.frozen import frozen
from yizhan.core.language import Phrase
from yizhan.documents.containers import damaged, unpacked
from yizhan.documents.xml_tree import Handlers, parse_xml


@frozen
class Relationship:
    kind: str
    target: str
    """A part's name, or an address outside the file."""


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = ZipFile(BytesIO(data))
        self._entries = {entry.filename.replace("\\", "/").lower(): entry for entry in self._archive.infolist()}
        self._relationships: dict[str, dict[str, Relationship]] = {}

    def __contains__(self, part: str) -> bool:
        return part.lower() in self._entries

    def read(self, part: str) -> bytes:
        if part not in self:
            raise damaged(Phrase("{part} is missing", part=part or "its main part"))
        return unpacked(self._archive, self._entries[part.lower()])

    def xml(self, part: str, each: Handlers | None = None) -> Element:
        return parse_xml(self.read(part), each)

    def optional_xml(self, part: str) -> Element:
        """Empty if the part is absent, as office programs take it."""
        return self.xml(part) if part in self else Element("")

    def relationships(self, part: str) -> dict[str, Relationship]:
        if part not in self._relationships:
            folder, name = posixpath.split(part)
            found = self._relationships[part] = {}
            for each in self.optional_xml(posixpath.join(folder, "_rels", f"{name}.rels")):
                target = each.get("Target", "")
                target = target if each.get("TargetMode") == "External" else resolve(part, target)
                found[each.get("Id", "")] = Relationship(each.get("Type", "").rpartition("/")[2], target)
        return self._relationships[part]

    def target(self, part: str, key: str | None) -> str:
        found = self.relationships(part).get(key or "")
        return found.target if found else ""

    def all_related(self, part: str, kind: str) -> list[str]:
        return [each.target for each in self.relationships(part).values() if each.kind == kind]

    def related(self, part: str, kind: str) -> str:
        return next(iter(self.all_related(part, kind)), "")

    @property
    def main(self) -> str:
        return self.related("", "officeDocument")


def resolve(part: str, reference: str) -> str:
    path = posixpath.join("/", posixpath.dirname(part), unquote(reference).replace("\\", "/"))
    return posixpath.normpath(path).lstrip("/")
