"""The child's side of `host.limited`: answers one call after the other, each under its limits."""

import fcntl
import importlib
import itertools
import math
import os
import pickle
import resource
import signal
import sys
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

STARTED, RETURNED, RAISED, OUT_OF_MEMORY = "started", "returned", "raised", "out of memory"
_STATM = Path("/proc/self/statm")


def serve(connection: Connection) -> None:
    for call in itertools.count():
        try:
            target, arguments, seconds, memory_bytes = pickle.loads(connection.recv_bytes())
        except EOFError:
            return
        try:
            module, _, name = target.partition(":")
            function = getattr(importlib.import_module(module), name)
            if call == 0:
                connection.send((STARTED, None))
            answer = _call(function, pickle.loads(arguments), seconds, memory_bytes)
        except MemoryError:
            answer = pickle.dumps((OUT_OF_MEMORY, None))
        except Exception as error:
            answer = _packed_error(error)
        connection.send_bytes(answer)
        del answer, arguments


def _call(function: Callable[..., Any], arguments: tuple, seconds: float, memory_bytes: int) -> bytes:
    before = resource.getrlimit(resource.RLIMIT_DATA)
    # The parent enforces the timeout. This is the backstop for a parent that is frozen or, on macOS, dead.
    signal.alarm(math.ceil(seconds) + 5)
    try:
        if sys.platform == "linux":  # macOS ignores this limit; there the parent polls the memory use.
            used = int(_STATM.read_bytes().split()[5]) * resource.getpagesize()
            limit = used + memory_bytes
            if before[1] == resource.RLIM_INFINITY or limit < before[1]:
                resource.setrlimit(resource.RLIMIT_DATA, (limit, before[1]))
        return pickle.dumps((RETURNED, function(*arguments)), pickle.HIGHEST_PROTOCOL)
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, before)
        signal.alarm(0)


def _packed_error(error: Exception) -> bytes:
    trace = "In the child process:\n" + "".join(traceback.format_tb(error.__traceback__))
    try:
        packed = pickle.dumps((RAISED, (error, trace)))
        pickle.loads(packed)
    except Exception:
        return pickle.dumps((RAISED, (RuntimeError(f"{type(error).__name__}: {error}"), trace)))
    return packed


def _die_when_closed(lifeline: int) -> None:
    """Linux sends a deadly SIGIO when the other end closes, which works even in a stuck native library."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)


if __name__ == "__main__":
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # A core file would hold the document.
    _die_when_closed(sys.stdin.fileno())
    serve(Connection(int(sys.argv[1])))
