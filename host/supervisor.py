"""Keeps child processes running, with their output in the home's logs, and stops them together."""

import contextlib
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from host.daemons import log_ending, open_log, python_command, trim_log, wait_for, with_project
from host.errors import HostError
from host.home import Home

STOP_SECONDS = 4  # Short, because a job that is cut off is simply done again.
STEADY_SECONDS = 30  # A child that ran this long restarts at once; others with a growing delay.
LONGEST_PAUSE = 30


@dataclass
class Child:
    name: str
    arguments: Sequence[str]
    """A Python module with its arguments, or "--program" and a command line."""
    environment: Mapping[str, str] | None = None
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=0, init=False)
    restart_at: float = field(default=0, init=False)
    early_deaths: int = field(default=0, init=False)

    def send(self, number: signal.Signals) -> None:
        if self.process:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, number)

    def kill_group(self) -> None:
        if self.process:
            self.send(signal.SIGKILL)  # Whatever is left of its process group.
            self.process.communicate()
            self.process = None


class Supervisor:
    def __init__(self, home: Home, *, log_to_files: bool = True) -> None:
        self.home, self.log_to_files = home, log_to_files
        self.children: list[Child] = []
        self._lock = threading.Lock()
        self._stopping = threading.Event()

    def __enter__(self) -> "Supervisor":
        threading.Thread(target=self._watch, name="supervisor", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._stopping.set()
        try:
            for child in self.children:
                child.send(signal.SIGTERM)
            wait_for(
                lambda: all(not c.process or c.process.poll() is not None for c in self.children),
                seconds=STOP_SECONDS,
            )
        finally:  # A second Ctrl-C cuts the wait short.
            for child in self.children:
                child.kill_group()

    def start(self, child: Child) -> None:
        with self._lock:
            if not self._stopping.is_set():
                self.children.append(child)
                self._spawn(child)

    def wait_until(self, is_ready: Callable[[], bool], *, what: str, seconds: float) -> None:
        """Wait for a first sign of life, and give up early on a child that keeps dying."""

        def failing() -> Child | None:
            return next((child for child in self.children if child.early_deaths > 1), None)

        in_time = wait_for(lambda: failing() or is_ready(), seconds=seconds)
        if child := failing():
            ending = log_ending(self.home, child.name) if self.log_to_files else "The cause is printed above."
            raise HostError(f"{child.name} does not start. {ending}")
        if not in_time:
            raise HostError(f"{what} did not answer within {seconds:g} s. See the logs in {self.home.logs}.")

    def _spawn(self, child: Child) -> None:
        environment = os.environ if child.environment is None else child.environment
        with open_log(self.home, child.name) if self.log_to_files else contextlib.nullcontext(2) as log:
            child.process = subprocess.Popen(
                python_command("host.tether", *child.arguments),
                stdin=subprocess.PIPE,
                stdout=log,
                stderr=log,
                env=with_project(environment) | {"PYTHONUNBUFFERED": "1"},
                pass_fds=child.descriptors,
                start_new_session=True,
            )
        child.started_at = time.monotonic()

    def _watch(self) -> None:
        while not self._stopping.wait(0.2):
            with self._lock:
                for child in [] if self._stopping.is_set() else self.children:
                    try:
                        self._restart_if_dead(child)
                    except (OSError, HostError) as error:
                        child.restart_at = time.monotonic() + LONGEST_PAUSE
                        print(f"Could not restart {child.name}: {error}", file=sys.stderr)

    def _restart_if_dead(self, child: Child) -> None:
        now = time.monotonic()
        if child.process and (status := child.process.poll()) is not None:
            child.kill_group()
            child.early_deaths = child.early_deaths + 1 if now - child.started_at < STEADY_SECONDS else 0
            child.restart_at = now + min(2 ** max(child.early_deaths - 1, 0) - 1, LONGEST_PAUSE)
            hint = f" See {self.home.logs / child.name}.log" if self.log_to_files else ""
            print(f"{child.name} ended with status {status} and is restarted.{hint}", file=sys.stderr)
        if child.process is None and now >= child.restart_at:
            self._spawn(child)
        trim_log(self.home, child.name)
