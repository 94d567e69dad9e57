"""Opens ZIP files within bounds, which are checked before anything is unpacked."""

import re
import shutil
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from parsing.errors import Unreadable

MAX_UNPACKED_BYTES = 2 * 2**30
MAX_FILES = 20_000
MAX_DEPTH = 3
_MAX_INDEX_BYTES = 16 * 2**20
BROKEN = (BadZipFile, zlib.error, EOFError, struct.error, UnicodeDecodeError, NotImplementedError)
_LITTER = re.compile(r"(?:^|/)(?:__MACOSX/|\.[^./]|Thumbs\.db$|desktop\.ini$)")


@dataclass
class Allowance:
    """What one file has unpacked so far, with all that is nested in it."""

    size: int = 0
    files: int = 0

    def take(self, size: int, files: int) -> None:
        if self.size + size > MAX_UNPACKED_BYTES:
            raise Unreadable("unpacks_too_large", f"{MAX_UNPACKED_BYTES // 2**20} MB")
        if self.files + files > MAX_FILES:
            raise Unreadable("too_many_files", str(MAX_FILES))
        self.size += size
        self.files += files


def check_depth(depth: int) -> None:
    if depth >= MAX_DEPTH:
        raise Unreadable("nested_too_deep", str(MAX_DEPTH))


@contextmanager
def opened_zip(file: IO[bytes]) -> Iterator[ZipFile]:
    try:
        if _index_bytes(file) > _MAX_INDEX_BYTES:
            raise Unreadable("too_many_files", str(MAX_FILES))
        archive = ZipFile(file)
    except (*BROKEN, OSError, ValueError) as error:
        raise Unreadable("damaged") from error
    with archive:
        yield archive


def _index_bytes(file: IO[bytes]) -> int:
    """`zipfile` loads the whole list of members at once, however long it is."""
    file.seek(max(0, file.seek(0, 2) - 70_000))
    tail = file.read()
    end = tail.rfind(b"PK\x05\x06")
    if end >= 76 and tail[end - 76 : end - 72] == b"PK\x06\x06":
        return int(struct.unpack_from("<Q", tail, end - 36)[0])
    return int(struct.unpack_from("<I", tail, end + 12)[0]) if end >= 0 else 0


def members(archive: ZipFile, allowance: Allowance) -> list[tuple[str, ZipInfo]]:
    """The files with their paths, without folders, links and what operating systems leave behind."""
    named = [(_name(info), info) for info in archive.infolist()]
    found = [
        (name, info)
        for name, info in named
        if not name.endswith("/") and not _LITTER.search(name) and info.external_attr >> 28 != 0xA
    ]
    allowance.take(sum(info.file_size for _, info in found), len(found))
    if not found:
        raise Unreadable("empty")
    if all(info.flag_bits & 1 for _, info in found):
        raise Unreadable("password")
    return found


def _name(info: ZipInfo) -> str:
    name = info.filename
    if not info.flag_bits & 0x800 and not name.isascii():
        # Without the flag, macOS writes UTF-8 and Windows its DOS code page.
        try:
            raw = name.encode("cp437")
            name = raw.decode("cp850")
            name = raw.decode("utf-8")
        except UnicodeError:
            pass
    return name.replace("\\", "/")


def open_member(archive: ZipFile, info: ZipInfo) -> IO[bytes]:
    """It gives no more than the size that the archive states."""
    if info.flag_bits & 1:
        raise Unreadable("password")
    # `zipfile` unpacks the other methods without a bound on memory.
    if info.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise Unreadable("compression")
    if info.header_offset < 0:
        raise Unreadable("damaged")
    return archive.open(info)


def copy_member(archive: ZipFile, info: ZipInfo, target: IO[bytes]) -> None:
    try:
        with open_member(archive, info) as member:
            shutil.copyfileobj(member, target)
    except BROKEN as error:
        raise Unreadable("damaged") from error
    target.seek(0)
