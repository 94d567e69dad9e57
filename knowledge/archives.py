"""Expands ZIP files in an import into folders of the same name."""

from collections.abc import Iterable, Iterator
from tempfile import SpooledTemporaryFile
from typing import IO
from zipfile import ZipFile, ZipInfo

from knowledge.documents import Opener
from parsing.errors import Unreadable
from parsing.formats.registry import check_size
from parsing.formats.zipped import Allowance, check_depth, copy_member, members, opened_zip


def is_archive(path: str) -> bool:
    return path.lower().endswith(".zip")


def with_archives_unpacked(files: Iterable[tuple[str, Opener]]) -> Iterator[tuple[str, Opener]]:
    """A broken archive gets an opener that raises the error, so the import lists it as failed."""
    for path, opener in files:
        yield from _unpacked(path, opener, Allowance(), 0)


def _unpacked(path: str, opener: Opener, allowance: Allowance, depth: int) -> Iterator[tuple[str, Opener]]:
    if not is_archive(path):
        yield path, opener
        return
    try:
        with opener() as file:
            check_depth(depth)
            check_size(file.seek(0, 2))
            with opened_zip(file) as archive:
                for name, info in members(archive, allowance):
                    # Members are never written under their names, and a document's path cannot hold "..".
                    yield from _unpacked(f"{path}/{name}", _copied(archive, info), allowance, depth + 1)
    except (Unreadable, OSError) as error:
        yield path, _raising(error)


def _copied(archive: ZipFile, info: ZipInfo) -> Opener:
    """Copies at once, because the archive may be closed by the time its last members are stored."""
    copy = SpooledTemporaryFile(2**20)  # noqa: SIM115 - whoever opens it closes it
    try:
        check_size(info.file_size)
        copy_member(archive, info, copy)
    except Unreadable as error:
        copy.close()
        return _raising(error)
    return lambda: copy


def _raising(error: Exception) -> Opener:
    def opener() -> IO[bytes]:
        raise error

    return opener
