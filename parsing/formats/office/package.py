"""The ZIP of XML parts that Office and OpenDocument files are."""

import posixpath
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO
from urllib.parse import unquote
from xml.etree.ElementTree import Element, ParseError, iterparse
from zipfile import ZipFile

from parsing.errors import Unreadable
from parsing.formats.input_file import InputFile
from parsing.formats.properties import as_metadata
from parsing.formats.zipped import BROKEN, open_member, opened_zip

MAX_XML_BYTES = 300 * 2**20
_OFFICE = {key: key for key in ("title", "subject", "keywords", "created", "modified")} | {
    "creator": "author"
}
# Here "creator" is whoever saved the file last.
_OPEN_DOCUMENT = {
    "title": "title",
    "subject": "subject",
    "keyword": "keywords",
    "initial-creator": "author",
    "creation-date": "created",
    "date": "modified",
}


class Package:
    """Tags lose their namespaces, which differ between versions of a format."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        self._parts = {info.filename.replace("\\", "/").lower(): info for info in archive.infolist()}
        self._unpacked = 0

    def __contains__(self, name: str) -> bool:
        return name.lower() in self._parts

    def names(self) -> list[str]:
        return list(self._parts)

    def content(self, name: str) -> bytes:
        _check(self._parts[name.lower()].file_size)
        return self.head(name, MAX_XML_BYTES)

    def check_size(self) -> None:
        _check(sum(info.file_size for name, info in self._parts.items() if name.endswith(".xml")))

    def head(self, name: str, size: int = 2048) -> bytes:
        if name not in self:
            return b""
        with open_member(self._archive, self._parts[name.lower()]) as file:
            return file.read(size)

    def elements(self, name: str) -> Iterator[Element]:
        """Each element as it ends, so that a reader can clear those it is done with."""
        with self._open(name) as file:
            for _, element in iterparse(file):
                element.tag = element.tag.rpartition("}")[2]
                yield element

    def pieces(self, name: str) -> Iterator[bytes]:
        """The part's XML as it stands, for a search that is far quicker than parsing it."""
        _check(self.size_of(name))
        with open_member(self._archive, self._parts[name.lower()]) as file:
            yield from iter(lambda: file.read(1 << 20), b"")

    def size_of(self, name: str) -> int:
        return self._parts[name.lower()].file_size if name in self else 0

    def tree(self, name: str) -> Element:
        root = Element("")
        for element in self.elements(name):
            root = element
        return root

    def relations(self, name: str) -> dict[str, tuple[str, str]]:
        """By their ids, the kind and the name of the parts that a part points to."""
        folder, base = posixpath.split(name)
        listing = posixpath.join(folder, "_rels", f"{base}.rels")
        found = {}
        for link in self.tree(listing) if listing in self else ():
            target = posixpath.normpath(posixpath.join("/", folder, unquote(link.get("Target", ""))))
            if link.get("TargetMode") != "External":
                found[link.get("Id", "")] = link.get("Type", "").rpartition("/")[2], target.lstrip("/")
        return found

    def related(self, name: str, kind: str) -> list[str]:
        return [part for its, part in self.relations(name).values() if its == kind and part in self]

    def metadata(self) -> dict[str, str]:
        """Damage to this part alone does not keep a file from being read."""
        is_open_document = "meta.xml" in self
        part, keys = ("meta.xml", _OPEN_DOCUMENT) if is_open_document else ("docProps/core.xml", _OFFICE)
        found: dict[str, list[str]] = {}
        with suppress(Unreadable, ParseError, *BROKEN):
            for element in self.elements(part):
                if element.tag in keys and element.text:
                    found.setdefault(keys[element.tag], []).append(element.text)
        return as_metadata({key: ", ".join(values) for key, values in found.items()})

    def _open(self, name: str) -> IO[bytes]:
        # No office program declares entities, and they can make a small part unpack to any size.
        if name not in self or b"<!ENTITY" in self.head(name).replace(b"\0", b""):
            raise Unreadable("damaged")
        info = self._parts[name.lower()]
        self._unpacked += info.file_size
        _check(self._unpacked)
        return open_member(self._archive, info)


def _check(size: int) -> None:
    if size > MAX_XML_BYTES:
        raise Unreadable("unpacks_too_large", f"{MAX_XML_BYTES // 2**20} MB")


@contextmanager
def opened_package(source: InputFile) -> Iterator[Package]:
    with source.path.open("rb") as file, opened_zip(file) as archive:
        try:
            yield Package(archive)
        except (*BROKEN, ParseError, RecursionError, ValueError, LookupError, ArithmeticError) as error:
            raise Unreadable("damaged") from error


def attribute(element: Element | None, name: str, default: str = "") -> str:
    """An attribute that has a namespace, by its local name."""
    if element is not None:
        for key, value in element.items():
            if key.endswith("}" + name):
                return value
    return default
