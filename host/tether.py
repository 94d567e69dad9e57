"""Starts a supervised process so that it ends when its supervisor does, even after `kill -9`.

Run as `python -m host.tether MODULE ARGUMENTS` or `python -m host.tether --program PATH ARGUMENTS`. The
supervisor holds the other end of standard input and never writes to it. `--background` before the module
gives other processes precedence on a busy processor.
"""

import contextlib
import os
import runpy
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

GRACE_SECONDS = 5
BACKGROUND_NICENESS = 5


def _end_with_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)
    os.killpg(0, signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.killpg(0, signal.SIGKILL)


def _lower_priority() -> None:
    os.nice(BACKGROUND_NICENESS)
    # Where Linux shares the processor between sessions, only the session's own niceness counts.
    with contextlib.suppress(OSError):
        Path("/proc/self/autogroup").write_text(str(BACKGROUND_NICENESS))


def main(target: str, *arguments: str) -> None:
    if os.getpgrp() != os.getpid():
        os.setsid()  # The signals above must reach nobody else.
    if target == "--background":
        _lower_priority()
        return main(*arguments)
    lifeline = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    threading.Thread(target=_end_with_supervisor, args=[lifeline], daemon=True).start()
    if target == "--program":
        signal.signal(signal.SIGTERM, lambda *_: None)  # The program gets it too; stay to report its end.
        sys.exit(subprocess.call(arguments))
    sys.argv = [target, *arguments]
    runpy.run_module(target, run_name="__main__", alter_sys=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
