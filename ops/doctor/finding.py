"""The result of a doctor check."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Finding:
    check: str
    # "warning": Auslese works, but not fully, or the check could not be made.
    state: Literal["ok", "warning", "failed"]
    text: str
    fix: str = ""


def one_line(error: BaseException) -> str:
    return " ".join(str(error).split()) or type(error).__name__
