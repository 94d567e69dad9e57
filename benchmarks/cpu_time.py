"""The CPU time of other processes."""

from contextlib import suppress

import psutil


def cpu_seconds(pid: int) -> float:
    """Of a process and all that it has started."""
    total, root = 0.0, psutil.Process(pid)
    for process in [root, *root.children(recursive=True)]:
        with suppress(psutil.Error):
            total += sum(process.cpu_times()[:4])
    return total
