"""What depends on a table's other documents: identical files, and invoices with the same seller and number.

None of it is stored, since each viewer has other documents. `copies_among` is the one place that says which
document repeats another, and `sums.counting` the one that takes its rows out of a sum.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Protocol, TypeVar

from extraction.kinds import NAMED_BY_TITLE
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


def marks_of(document: "DocumentOutcome") -> dict[int, int]:
    """By part, a hash of its seller and number."""
    marks = {}
    for part, identity in (document.parts or {0: document.identity}).items():
        seller, number = letters(identity.seller), letters(identity.number)
        # A reminder prints the number of its invoice, and does not repeat it.
        kind = identity.kind if identity.kind in NAMED_BY_TITLE else None
        if seller and number:
            digest = hashlib.blake2b(f"{seller} {number} {kind}".encode(), digest_size=7).digest()
            marks[part] = int.from_bytes(digest)
    return marks


def mark_repeats(documents: list["DocumentOutcome"]) -> None:
    originals = dict(copies_among(documents))
    by_mark: dict[int, list[tuple[DocumentOutcome, int]]] = defaultdict(list)
    for document in sorted(documents, key=_precedence):
        document.copy_of, document.same_number = originals.get(document), {}
        if not document.copy_of and document.status != "skipped":
            for part, mark in marks_of(document).items():
                by_mark[mark].append((document, part))
    for group in by_mark.values():
        for document, part in group if len(group) > 1 else []:
            # A few are enough to flag it, and listing a thousand would take quadratic time.
            document.same_number[part] = [other[0] for other in group[:4] if other != (document, part)][:3]
