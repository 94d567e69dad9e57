"""A document's check, as the answer shows it."""

from typing import Literal

from extraction.records import Note, Reading

Check = Literal["proved", "read", "review"]

# Notes that tell something about a right reading. Any other note asks for a person.
REMARKS = frozenset(
    {"column_not_found", "net_worked_out", "gross_worked_out", "other_amount", "condition_unconfirmed"}
    | {"xml_unreadable", "contradicts", "words_absent", "words_occur", "condition_absent", "other_kind"}
)


def is_problem(note: Note) -> bool:
    return note.code not in REMARKS


def check_of(reading: Reading) -> Check:
    """A reading that was stored before there were proofs is proved only by its XML."""
    cells = (cell for record in reading.records for cell in record.cells.values())
    if reading.partial or any(map(is_problem, reading.notes)):
        return "review"
    if any(cell.value is not None and not cell.verified for cell in cells):
        return "review"
    return "proved" if not reading.skipped and (reading.proved or reading.method == "xml") else "read"
