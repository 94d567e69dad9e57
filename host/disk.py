"""Checks free disk space, leaving a reserve so that PostgreSQL does not run out and stop."""

import errno
import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# PostgreSQL's write-ahead log can grow this much between checkpoints. Small disks reserve 10% instead.
RESERVE_BYTES = 2**30


def has_room(folder: Path | str, size: int) -> bool:
    """True for a folder that is not there, and on a file system that does not tell its size."""
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return True
    return not disk.total or disk.free - size >= min(RESERVE_BYTES, disk.total // 10)


def is_disk_full_error(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)


def fsync_files(files: list[Path]) -> None:
    """fsync new files and their two parent folders, in parallel so that they share journal commits."""
    folders = {folder for file in files for folder in file.parents[:2]}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(_force, [*files, *folders]))


def _force(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    except OSError as error:
        # Some network file systems cannot do this for a folder.
        if error.errno != errno.EINVAL:
            raise
    finally:
        os.close(descriptor)
