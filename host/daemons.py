"""A background server that belongs to a home folder and can outlive the command that started it."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import psutil

from host.errors import HostError
from host.home import Home
from host.locks import is_held, locked

LOG_BYTES = 20_000_000
PROJECT_FOLDER = Path(__file__).resolve().parent.parent
_HARMLESS_VARIABLES = ("PATH", "HOME", "TMPDIR", "TZ", "LANG", "LC_ALL", "LC_CTYPE", "LD_LIBRARY_PATH")


@dataclass(frozen=True)
class Daemon:
    """The server inherits a file lock, which distinguishes it from another process that reuses its pid after
    a crash. Call the methods only while holding the home's control lock."""

    home: Home
    name: str

    @property
    def _record(self) -> Path:
        return self.home.path / "run" / f"{self.name}.pid"

    @property
    def is_present(self) -> bool:
        """Whether the process, or any process that it forked, is left."""
        return is_held(self._record)

    @property
    def pid(self) -> int | None:
        if not self.is_present:
            return None
        with contextlib.suppress(ValueError, psutil.Error):
            process = psutil.Process(int(self._record.read_text()))
            if process.status() != psutil.STATUS_ZOMBIE:
                return process.pid
        return None

    def start(self, command: Sequence[str | Path], **options: Any) -> None:
        options.setdefault("env", bare_environment())
        with open_log(self.home, self.name) as log, locked(self._record) as record:
            process = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd="/",
                pass_fds=[record.fileno()],
                start_new_session=True,  # Ctrl-C in one terminal must not stop a server that others use.
                **options,
            )
            self._record.write_text(str(process.pid))
        threading.Thread(target=process.wait, name=f"reap-{self.name}", daemon=True).start()

    def wait_until(self, is_ready: Callable[[], bool], *, seconds: float) -> None:
        if not wait_for(lambda: self.pid is None or is_ready(), seconds=seconds) or self.pid is None:
            raise HostError(f"{self.name} did not start. {log_ending(self.home, self.name)}")

    def stop(self, *signals: signal.Signals, seconds: float = 20) -> None:
        """Send one signal after the other until it is gone."""
        for number in (*signals, signal.SIGKILL):
            if (pid := self.pid) is None or pid == os.getpid():
                return
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, number)
            wait_for(lambda: not self.is_present, seconds=seconds)


def wait_for(condition: Callable[[], object], *, seconds: float) -> bool:
    deadline, pause = time.monotonic() + seconds, 0.005
    while not condition():
        if time.monotonic() > deadline:
            return False
        time.sleep(pause)
        pause = min(pause * 1.2, 0.1)
    return True


def bare_environment() -> dict[str, str]:
    """An environment without keys and passwords."""
    return {name: os.environ[name] for name in _HARMLESS_VARIABLES if name in os.environ}


def python_command(module: str, *arguments: str) -> list[str]:
    """-P keeps the caller's folder off the import path: it may hold a `config` or `host` of its own."""
    return [sys.executable, "-P", "-m", module, *arguments]


def with_project(environment: Mapping[str, str]) -> dict[str, str]:
    """The environment, with a PYTHONPATH through which a child finds this very project."""
    others = [os.fspath(Path(p).resolve()) for p in os.environ.get("PYTHONPATH", "").split(os.pathsep) if p]
    return {**environment, "PYTHONPATH": os.pathsep.join(dict.fromkeys([str(PROJECT_FOLDER), *others]))}


def open_log(home: Home, name: str) -> BinaryIO:
    trim_log(home, name)
    return (home.logs / f"{name}.log").open("ab")


def trim_log(home: Home, name: str) -> None:
    """Move a full log's content aside. The file stays, because its writer keeps it open."""
    path = home.path / "logs" / f"{name}.log"
    with contextlib.suppress(OSError):
        if path.stat().st_size > LOG_BYTES:
            path.with_suffix(".log.1").write_bytes(path.read_bytes())
            os.truncate(path, 0)


def log_ending(home: Home, name: str) -> str:
    path = home.logs / f"{name}.log"
    lines = path.read_bytes()[-4000:].decode(errors="replace").strip().splitlines()[-6:]
    return "\n  ".join([f"The end of {path}:", *lines])
