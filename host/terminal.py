"""What commands share to write to a terminal."""

import re
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_STEERING = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]+")


def plain(text: str) -> str:
    """Strips escape sequences and bidirectional controls from untrusted text. Line breaks are preserved."""
    return _STEERING.sub(" ", text)


def plain_line(text: str) -> str:
    return plain(text.replace("\n", " "))


def progress_bar() -> "Progress":
    """On standard error, and only if that is a terminal. Its `console` prints any text as it is."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    return Progress(*columns, console=console, transient=True, disable=not console.is_terminal)
