"""Lists and opens files below a server folder, without following symbolic links.

Each path component is opened relative to its parent's descriptor, so a link swapped in later is not followed.
"""

import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO

_FOLDER = os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW
_LITTER = {"thumbs.db", "desktop.ini", "lost+found", "$recycle.bin", "@eadir"}
MOST_DEPTH = 100


@dataclass(slots=True)
class DiskEntry:
    parts: tuple[str, ...]
    is_folder: bool
    inode: int = 0
    size: int = 0
    modified_ns: int = 0
    changed_ns: int = 0
    is_mount: bool = False
    problem: str = ""


@contextmanager
def _opened_folder(root: Path, parts: Sequence[str]) -> Iterator[int]:
    # The root was a real path when it was allowed.
    if Path(os.path.realpath(root)) != root:
        raise NotADirectoryError
    handle = os.open(root, _FOLDER)
    try:
        for part in parts:
            above, handle = handle, os.open(part, _FOLDER, dir_fd=handle)
            os.close(above)
        yield handle
    finally:
        os.close(handle)


def open_file(root: Path, parts: Sequence[str]) -> IO[bytes]:
    with _opened_folder(root, parts[:-1]) as folder:
        # Without O_NONBLOCK, a named pipe would block the worker forever.
        handle = os.open(parts[-1], os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)
    if not stat.S_ISREG(os.fstat(handle).st_mode):
        os.close(handle)
        raise FileNotFoundError
    return os.fdopen(handle, "rb")


def entries_below(root: Path, folder: Path) -> list[DiskEntry]:
    """The folder itself, then all below it, parents first. Raises OSError if the folder cannot be listed."""
    with _opened_folder(root, folder.relative_to(root).parts) as handle:
        return [DiskEntry((), True, is_mount=os.path.ismount(folder)), *_inside(handle, ())]


def _inside(handle: int, above: tuple[str, ...]) -> list[DiskEntry]:
    device, entries = os.fstat(handle).st_dev, []
    for name in sorted(os.listdir(handle)):
        if name.startswith((".", "~$")) or name.lower() in _LITTER:
            continue
        parts = (*above, name)
        try:
            facts = os.stat(name, dir_fd=handle, follow_symlinks=False)
        except FileNotFoundError:
            continue
        if stat.S_ISLNK(facts.st_mode):
            entries.append(DiskEntry(parts, False, problem="link"))
        elif stat.S_ISREG(facts.st_mode):
            entries.append(
                DiskEntry(parts, False, facts.st_ino, facts.st_size, facts.st_mtime_ns, facts.st_ctime_ns)
            )
        elif stat.S_ISDIR(facts.st_mode):
            entries.append(folder := DiskEntry(parts, True, facts.st_ino, is_mount=facts.st_dev != device))
            try:
                entries += _subfolder(handle, parts)
            except OSError:
                folder.problem = "not_listed"
    return entries


def _subfolder(above: int, parts: tuple[str, ...]) -> list[DiskEntry]:
    if len(parts) > MOST_DEPTH:
        raise OSError
    handle = os.open(parts[-1], _FOLDER, dir_fd=above)
    try:
        return _inside(handle, parts)
    finally:
        os.close(handle)
