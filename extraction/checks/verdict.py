"""A document's check as the answer shows it, also for readings that were stored before there were proofs."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from extraction.records import Note, Reading, Record, unverified

Check = Literal["proved", "read", "review"]

# Notes that tell something about a right reading. Any other note asks for a person.
REMARKS = frozenset(
    {"column_not_found", "net_worked_out", "gross_worked_out", "other_amount", "condition_unconfirmed"}
    | {"xml_unreadable", "contradicts", "words_absent", "words_occur", "condition_absent", "other_kind"}
    | {"section_not_counted", "lines_not_counted", "model_unanswered", "model_too_small"}
)
_MOST_NAMED = 8
_LONGEST = 40


class Verdict(NamedTuple):
    check: Check
    # Problems first.
    notes: list[Note]
    proofs: list[Note]


def is_problem(note: Note) -> bool:
    return note.code not in REMARKS


def verdict_of(reading: Reading | None, records: Iterable[Record] = ()) -> Verdict:
    """None stands for a document that could not be read. `records` are those that are stored apart."""
    if reading is None:
        return Verdict("review", [], [])
    notes, proofs = list(reading.notes), reading.proofs
    cells = [cell for one in (*reading.records, *records) for cell in one.cells.values() if unverified(cell)]
    if cells and all(note.code != "unverified" for note in notes):
        start, end = next((span for cell in cells for span in cell.spans), (None, None))
        values = named(str(cell.text if cell.value is None else cell.value) for cell in cells)
        notes.append(Note(code="unverified", params={"values": values}, start=start, end=end))
    notes.sort(key=lambda note: not is_problem(note))
    if reading.partial or any(map(is_problem, notes)):
        return Verdict("review", notes, proofs)
    if reading.skipped:
        return Verdict("read", notes, proofs)
    if reading.method == "xml":
        return Verdict("proved", notes, proofs or [Note(code="structured_source")])
    return Verdict("proved" if reading.proved else "read", notes, proofs)


def named(values: Iterable[str]) -> str:
    """The first few of some values, for a note."""
    texts = [" ".join(value.split()) for value in dict.fromkeys(values)]
    shown = [text if len(text) <= _LONGEST else text[:_LONGEST] + "…" for text in texts[:_MOST_NAMED]]
    return "; ".join(shown + ["…"] * (len(texts) > _MOST_NAMED))
