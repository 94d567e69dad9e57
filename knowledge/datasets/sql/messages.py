"""What parent and child send each other. The parent imports this, and never DuckDB."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any


class Rejected(Exception):
    """A rejected query. The parent process turns `code` into a message."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(code, detail)
        self.code, self.detail = code, detail


@dataclass(frozen=True)
class QueryRequest:
    sql: str
    # The SELECT behind each table's name.
    views: dict[str, str]
    folder: str
    limit: int
    most_bytes: int
    memory_bytes: int
    # Computes every value of every row, to find an error that lies beyond the limit.
    thorough: bool = False
    # Those of the views that are named as `schema.table`.
    qualified: Sequence[str] = ()


@dataclass(frozen=True)
class QueryReply:
    columns: list[str]
    types: list[str]
    rows: list[list[Any]]
    # "rows", "bytes" or nothing.
    cut: str
