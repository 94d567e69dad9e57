"""Buffers this process's metrics in memory until they are flushed, so counting never blocks.

Label values must be constants from the code, never tenant input.
"""

import threading
from collections import defaultdict

Series = tuple[str, tuple[tuple[str, str], ...]]
BUCKET_SECONDS = (0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800, 7200)

_lock = threading.Lock()
_pending: defaultdict[Series, float] = defaultdict(float)


def count(name: str, amount: float = 1, /, **labels: str) -> None:
    add({(f"{name}_total", tuple(sorted(labels.items()))): amount})


def observe(name: str, seconds: float, /, **labels: str) -> None:
    """Add to a histogram."""
    pairs = tuple(sorted(labels.items()))
    amounts: dict[Series, float] = {(f"{name}_sum", pairs): max(seconds, 0), (f"{name}_count", pairs): 1}
    for bound in BUCKET_SECONDS:
        amounts[f"{name}_bucket", (*pairs, ("le", str(float(bound))))] = seconds <= bound
    amounts[f"{name}_bucket", (*pairs, ("le", "+Inf"))] = 1
    add(amounts)


def add(amounts: dict[Series, float]) -> None:
    with _lock:
        for series, amount in amounts.items():
            _pending[series] += amount


def take() -> dict[Series, float]:
    with _lock:
        taken = dict(_pending)
        _pending.clear()
    return taken
