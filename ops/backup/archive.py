"""The backup's file: a tar stream that opens with its format and ends with a checksum of all before it."""

import hashlib
import io
import json
import re
import tarfile
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

from host.errors import HostError

FORMAT = 1
OPENING, CONTENTS, CHECKSUM = "auslese-backup.json", "contents.json", "checksum"
SECRETS, FILES, DATABASE = "secrets/", "files/", "database/"
BLOCK = 1 << 20
_STEP = r"(?!\.)[^/\\\0]+"
_NAME = re.compile(rf"secrets/{_STEP}|(files|database)(/{_STEP})+")


class _Checksum:
    def __init__(self) -> None:
        self.digest = hashlib.sha256()

    def over(self, member: tarfile.TarInfo, source: IO[bytes]) -> "_Counted":
        self.digest.update(f"{member.name}\0{member.size}\0".encode(errors="replace"))
        return _Counted(source, self)

    def __bytes__(self) -> bytes:
        return f"{self.digest.hexdigest()}\n".encode()


@dataclass
class _Counted:
    source: IO[bytes]
    checksum: _Checksum

    def read(self, count: int = -1) -> bytes:
        data = self.source.read(count)
        self.checksum.digest.update(data)
        return data


class Writer:
    def __init__(self, target: IO[bytes], *, release: str) -> None:
        self._tar = tarfile.open(fileobj=target, mode="w|", bufsize=1 << 16)  # noqa: SIM115
        self._checksum = _Checksum()
        self.add_bytes(OPENING, json.dumps({"format": FORMAT, "release": release}).encode())

    def add(self, name: str, source: IO[bytes]) -> None:
        member = tarfile.TarInfo(name)
        member.size, member.mode, member.mtime = source.seek(0, 2), 0o600, int(time.time())
        source.seek(0)
        self._tar.addfile(member, self._checksum.over(member, source))
        _forget_members(self._tar)

    def add_bytes(self, name: str, data: bytes) -> None:
        self.add(name, io.BytesIO(data))

    def finish(self, contents: dict[str, Any]) -> None:
        self.add_bytes(CONTENTS, json.dumps(contents).encode())
        self.add_bytes(CHECKSUM, bytes(self._checksum))
        self._tar.close()


@dataclass
class Backup:
    path: Path
    release: str = ""
    contents: dict[str, Any] = field(default_factory=dict)
    secrets: dict[str, bytes] = field(default_factory=dict, repr=False)


def is_backup(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(100).rstrip(b"\0") == OPENING.encode()


def verified(path: Path) -> Backup:
    """Reads all of it, and keeps the small parts."""
    kept = {
        name: source.read()
        for name, source in members(path)
        if name in (OPENING, CONTENTS) or name.startswith(SECRETS)
    }
    release, contents = json.loads(kept.pop(OPENING))["release"], json.loads(kept.pop(CONTENTS))
    return Backup(path, release, contents, {name.removeprefix(SECRETS): data for name, data in kept.items()})


def members(path: Path) -> Iterator[tuple[str, Any]]:
    """Each name with something to `read`. A damaged archive raises before the iteration ends."""
    try:
        if path.exists() and not path.is_file():
            raise HostError(f"{path} is not an ordinary file. A backup is read twice, so save it as one.")
        with path.open("rb") as file, tarfile.open(fileobj=file, mode="r:*") as tar:
            yield from _checked(tar, path)
    except (FileNotFoundError, PermissionError) as error:
        raise HostError(f"Cannot read {path}: {error.strerror}.") from error
    except HostError:
        raise
    except Exception as error:  # Each decompressor has errors of its own.
        raise _damaged(path) from error


def _checked(tar: tarfile.TarFile, path: Path) -> Iterator[tuple[str, Any]]:
    checksum, opened = _Checksum(), False
    while member := tar.next():
        _forget_members(tar)
        if not member.isfile() or (source := tar.extractfile(member)) is None:
            break
        if opened and member.name == CHECKSUM:
            if source.read(100) == bytes(checksum):
                return
            break
        counted = _Guarded(checksum.over(member, source), path)
        if not opened:
            opening = counted.read(BLOCK)
            _require_known_format(path, json.loads(opening) if member.name == OPENING else None)
            opened = True
            yield OPENING, io.BytesIO(opening)
        elif member.name == CONTENTS or _NAME.fullmatch(member.name):
            yield member.name, counted
        else:
            break
        while counted.read(BLOCK):
            pass
    raise _damaged(path)


@dataclass
class _Guarded:
    """Reports a truncated archive, whose error is raised while the caller reads, outside `members`."""

    source: _Counted
    path: Path

    def read(self, count: int = -1) -> bytes:
        try:
            return self.source.read(count)
        except Exception as error:  # Each decompressor has errors of its own.
            raise _damaged(self.path) from error


def _require_known_format(path: Path, opening: Any) -> None:
    if not isinstance(opening, dict) or not isinstance(opening.get("format"), int):
        raise _damaged(path)
    if opening["format"] > FORMAT:
        raise too_new(path, str(opening.get("release")))


def too_new(path: Path, release: str) -> HostError:
    return HostError(f"{path} was made by a later Auslese ({release}). Restore it with that one or a newer.")


def _damaged(path: Path) -> HostError:
    return HostError(f"{path} is damaged, incomplete or not a backup of Auslese. Use another copy.")


def _forget_members(tar: tarfile.TarFile) -> None:
    """tarfile remembers each one, which for millions of files would take gigabytes."""
    tar.members.clear()  # type: ignore[attr-defined]
