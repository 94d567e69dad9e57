"""Which of a table's files are identical. That is not stored, since each viewer has other documents."""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol, TypeVar

from parsing.values.text_search import fold

if TYPE_CHECKING:
    from tables.results.table import DocumentOutcome


class File(Protocol):
    @property
    def path(self) -> str: ...
    @property
    def status(self) -> str: ...
    @property
    def document_id(self) -> int: ...
    @property
    def content_id(self) -> int: ...


F = TypeVar("F", bound=File)


def letters(text: str | None) -> str:
    return "".join(filter(str.isalnum, fold(text or "")))


def _precedence(file: File) -> tuple[bool, str, int]:
    """A copy that was read comes before one that failed, so that its rows are the ones that count."""
    return file.status != "rows", file.path, file.document_id


def copies_among(files: Iterable[F]) -> Iterator[tuple[F, F]]:
    """Each file that repeats another, with that other."""
    first_of: dict[int, F] = {}
    for file in sorted((each for each in files if each.status != "skipped"), key=_precedence):
        if file.content_id and (first := first_of.setdefault(file.content_id, file)) is not file:
            yield file, first


def mark_copies(documents: list["DocumentOutcome"]) -> None:
    originals = dict(copies_among(documents))
    for document in documents:
        document.copy_of = originals.get(document)
