"""The home folder (database, files, secrets, logs) and the download cache, which all homes share."""

import os
import secrets
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from host.errors import HostError


@dataclass(frozen=True)
class Home:
    path: Path

    @classmethod
    def from_environment(cls) -> "Home":
        if chosen := os.environ.get("AUSLESE_HOME"):
            return cls(Path(chosen).expanduser().resolve())
        return cls(_user_folder("XDG_DATA_HOME", ".local/share", "Library/Application Support").resolve())

    @property
    def files(self) -> Path:
        return self.folder("files")

    @property
    def logs(self) -> Path:
        return self.folder("logs")

    @property
    def run(self) -> Path:
        """Locks, process ids and sockets: nothing in it needs a backup."""
        return self.folder("run")

    def folder(self, name: str) -> Path:
        """A folder in the home that only its owner can enter, made on first use."""
        folder = self.path / name
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise HostError(
                f"Cannot use {self.path} as the home folder ({error.strerror}). "
                "Set AUSLESE_HOME to a folder that you can write to."
            ) from error
        return folder

    def secret(self, name: str) -> str:
        """A random secret that is generated once and then kept. It is safe in a URL and as an argument."""
        path = self.folder("secrets") / name
        if not path.exists():
            with tempfile.NamedTemporaryFile("w", dir=path.parent) as draft:
                draft.write(secrets.token_hex(32))
                draft.flush()
                os.fsync(draft.fileno())
                try:
                    os.link(draft.name, path)  # Unlike rename, link fails if another process got there first.
                except FileExistsError:
                    pass
                except OSError:  # A file system without hard links.
                    path.write_text(Path(draft.name).read_text())
        return path.read_text().strip()


def cache_folder() -> Path:
    """Where fetched programs and models are kept. Deleting it costs only the next download."""
    chosen = os.environ.get("AUSLESE_CACHE")
    folder = (
        Path(chosen).expanduser() if chosen else _user_folder("XDG_CACHE_HOME", ".cache", "Library/Caches")
    ).resolve()
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise HostError(
            f"Cannot keep downloads in {folder} ({error.strerror}). "
            "Set AUSLESE_CACHE to a folder that you can write to."
        ) from error
    return folder


def _user_folder(variable: str, on_linux: str, on_macos: str) -> Path:
    base = os.environ.get(variable) or Path.home() / (on_macos if sys.platform == "darwin" else on_linux)
    return Path(base) / "auslese"
