"""Runs a function in a child process under a time and a memory limit.

Idle children are pooled per module, so a call pays for neither interpreter start-up nor imports.
"""

import atexit
import contextlib
import os
import pickle
import select
import signal
import subprocess
import tempfile
import threading
import time
from collections import defaultdict
from multiprocessing import Pipe
from typing import Any

import psutil

from host.daemons import bare_environment, python_command, with_project
from host.limited_child import OUT_OF_MEMORY, RAISED, STARTED

# A child is replaced after so many calls or so much growth, because native parsers leak.
MOST_CALLS = 10_000
MOST_IDLE_BYTES = 300_000_000
MOST_IDLE_CHILDREN = max(4, os.cpu_count() or 1)
START_SECONDS = 120
# NumPy and OpenCV would each reserve a buffer for every core, which counts against the memory limit.
_ONE_THREAD = {"OPENBLAS_NUM_THREADS": "1"}
_ALLOCATION_FAILURES = ("memory allocation of", "bad_alloc", "out of memory", "cannot allocate memory")


class LimitError(Exception):
    """The child gave no answer."""


class TimeLimit(LimitError):
    pass


class MemoryLimit(LimitError):
    pass


class ChildDied(LimitError):
    pass


def run_limited(target: str, *arguments: Any, seconds: float, memory_bytes: int) -> Any:
    """Call "package.module:function" and return its result, or raise its exception.

    Arguments and results must be picklable. The limits cover the call alone, not the module's import.
    """
    packed = pickle.dumps(arguments)
    module = target.partition(":")[0]
    child = _take(module)
    try:
        kind, value = child.call(target, packed, seconds, memory_bytes)
    except BaseException:
        child.end()
        raise
    _give_back(module, child)
    if kind == RAISED:
        error, trace = value
        error.add_note(trace)
        raise error
    return value


@atexit.register
def end_idle_children() -> None:
    with _lock:
        children = [child for waiting in _idle.values() for child in waiting]
        _idle.clear()
    for child in children:
        child.end()


class _Child:
    def __init__(self) -> None:
        self.calls = 0
        self.folder = os.getcwd()  # noqa: PTH109 - compared for each call
        self.complaints = tempfile.TemporaryFile("a+b")  # noqa: SIM115 - it lives as long as the child
        self.connection, theirs = Pipe()
        with theirs:
            self.process = subprocess.Popen(
                python_command("host.limited_child", str(theirs.fileno())),
                stdin=subprocess.PIPE,  # Never written to: the child dies when it closes.
                stdout=subprocess.DEVNULL,
                stderr=self.complaints,
                pass_fds=[theirs.fileno()],
                env=with_project(bare_environment() | _ONE_THREAD),
                start_new_session=True,
            )
        self.meter = psutil.Process(self.process.pid)
        # Its memory while it is idle.
        self.idle_bytes = 0
        # `Connection.poll` takes as long to set up as a short file takes to read.
        self.answers = select.poll()
        self.answers.register(self.connection, select.POLLIN)

    def call(self, target: str, arguments: bytes, seconds: float, memory_bytes: int) -> tuple[str, Any]:
        """In its first call, the child says when it has imported the module."""
        self.calls += 1
        self.complaints.truncate(0)
        try:
            self.connection.send_bytes(pickle.dumps((target, arguments, seconds, memory_bytes)))
            kind, value = STARTED, None
            if self.calls == 1:
                if not self.answers.poll(1000 * START_SECONDS):
                    raise ChildDied("The child process did not start.")
                kind, value = self.connection.recv()
                self.idle_bytes = self.resident_bytes()
            if kind == STARTED:
                self._await_answer(seconds, memory_bytes)
                kind, value = self.connection.recv()
        except (EOFError, OSError):
            raise self._cause_of_death() from None
        if kind == OUT_OF_MEMORY:
            raise MemoryLimit(f"More than {memory_bytes} bytes were needed.")
        self.idle_bytes = self.resident_bytes()
        return kind, value

    def resident_bytes(self) -> int:
        try:
            return self.meter.memory_info().rss
        except psutil.Error:
            return 0

    def end(self) -> None:
        if self.process.returncode is None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(self.process.pid, signal.SIGKILL)  # The group: it may have started a program.
        self.process.communicate()
        self.connection.close()
        self.complaints.close()

    def _await_answer(self, seconds: float, memory_bytes: int) -> None:
        deadline, ceiling = time.monotonic() + seconds, self.idle_bytes + memory_bytes
        while not self.answers.poll(1000 * max(0, min(0.1, deadline - time.monotonic()))):
            if time.monotonic() >= deadline:
                raise TimeLimit(f"No answer within {seconds:g} seconds.")
            if self.resident_bytes() > ceiling:
                raise MemoryLimit(f"More than {memory_bytes} bytes were needed.")

    def _cause_of_death(self) -> LimitError:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(5)
        self.complaints.seek(max(0, self.complaints.seek(0, os.SEEK_END) - 2000))
        last_words = self.complaints.read().decode(errors="replace").lower()
        if any(
            words in last_words for words in _ALLOCATION_FAILURES
        ):  # Native code aborts instead of raising.
            return MemoryLimit("The child process ran out of memory.")
        if self.process.returncode == -signal.SIGALRM:
            return TimeLimit("The child process ran out of time.")
        return ChildDied(f"The child process ended with status {self.process.returncode}.")


_idle: defaultdict[str, list[_Child]] = defaultdict(list)
_lock = threading.Lock()
os.register_at_fork(after_in_child=_idle.clear)


def _take(module: str) -> _Child:
    while True:
        with _lock:
            child = _idle[module].pop() if _idle[module] else None
        if child is None:
            return _Child()
        # Arguments may be relative paths.
        if child.process.poll() is None and child.folder == os.getcwd():  # noqa: PTH109
            return child
        child.end()


def _give_back(module: str, child: _Child) -> None:
    if child.calls < MOST_CALLS and child.idle_bytes < MOST_IDLE_BYTES:
        with _lock:
            if len(_idle[module]) < MOST_IDLE_CHILDREN:
                _idle[module].append(child)
                return
    child.end()
