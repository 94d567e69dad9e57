"""Whether a disk has room for more, beyond a reserve without which PostgreSQL would stop."""

import errno
import shutil
from pathlib import Path

# PostgreSQL's log alone grows to this between two checkpoints. A small disk keeps a tenth of its size.
RESERVE_BYTES = 2**30


def has_room(folder: Path | str, size: int) -> bool:
    """True for a folder that is not there, and on a file system that does not tell its size."""
    try:
        disk = shutil.disk_usage(folder)
    except OSError:
        return True
    return not disk.total or disk.free - size >= min(RESERVE_BYTES, disk.total // 10)


def means_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT)
