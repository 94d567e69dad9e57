"""Why a file cannot be read."""

from typing import Literal

Code = Literal[
    "password",
    "damaged",
    "empty",
    "unsupported",
    "too_large",
    "too_many_pages",
    "too_many_cells",
    "too_many_pixels",
    "too_many_files",
    "unpacks_too_large",
    "nested_too_deep",
    "compression",
    "no_text",
]


class Unreadable(Exception):
    """`code` is worded for the user elsewhere. For a limit, `detail` is the limit."""

    def __init__(self, code: Code, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.code}: {self.detail}" if self.detail else self.code
