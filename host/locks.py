"""File locks between processes. The system releases them when their holder dies, so none goes stale."""

import fcntl
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[BinaryIO]:
    """Wait for the lock and hold it. A child process that is given the file goes on holding it."""
    with path.open("ab") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield file


def is_held(path: Path) -> bool:
    """Whether any process holds the lock. Testing takes it briefly, so call under another lock."""
    try:
        with path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False
