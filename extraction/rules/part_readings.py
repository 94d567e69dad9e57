"""Chooses the parts of a file that a plan asks for, and puts their readings together."""

from collections.abc import Callable, Iterator, Mapping

from extraction.checks.date_order import date_order_notes
from extraction.document.agreements import add_agreement, is_of_contracts
from extraction.document.amounts import find_amounts, grand_total
from extraction.document.choice_columns import keep_to_choices
from extraction.document.parts import DocumentPart, split_parts
from extraction.kinds import BILLS, NAMED_BY_TITLE, PRICED, kind_of, kinds_asked, names_entries
from extraction.plan import Plan
from extraction.records import Cell, Note, Quote, Reading
from extraction.rules.column_values import DocumentValues
from extraction.rules.document_conditions import heads_all_columns, lists_bookings, other_kind
from extraction.rules.invoice_lists import listed_invoices
from extraction.rules.unbooked import doubt_unbooked
from extraction.vocabulary import keys_of, lexicon, phrases
from parsing.document import ParsedDocument

Read = Callable[[ParsedDocument, Plan], Reading]


def parts_to_read(doc: ParsedDocument, plan: Plan) -> list[DocumentPart]:
    """Never empty. Where a row stands for a mail or a file, that is read whole."""
    if plan.unit == "document" and lexicon("containers").found(keys_of(plan.record)):
        return [DocumentPart(doc)]
    parts, kind = split_parts(doc), kind_of(plan)
    if len(parts) == 1 or kind == "section":
        return parts

    def may_have_rows(part: DocumentPart) -> bool:
        if part.is_cover:
            return kind == "row" and bool(part.document.tables) and not kinds_asked(plan)
        if kind != "line" and kind not in PRICED:
            return True
        # Terms of business and logos come with many invoices.
        own = part.document
        return bool(part.head.kind or part.amounts or own.unread_pages or (kind == "line" and own.tables))

    return list(filter(may_have_rows, parts)) or [DocumentPart(doc)]


def passed_over(part: DocumentPart, plan: Plan) -> Reading | None:
    """The reading of a part that no reader needs to see, as it is of another kind or has no text."""
    pages = ", ".join(map(str, part.document.unread_pages))
    notes = [Note(code="unread_pages", params={"pages": pages})] if pages else []
    if notes and not part.document.text:
        return Reading(method="fields", notes=notes)
    asked = kinds_asked(plan)
    if (not asked and kind_of(plan) != "line") or _may_be_asked(part, plan):
        return None
    values = DocumentValues(part.head.source)
    values.head = part.head
    # The table in a reminder lists invoices, whose lines would count twice.
    reasons = [other_kind(values, kind) for kind in asked or ["line"]]
    if all(reasons):
        return Reading(method="fields", skipped=reasons[0], notes=notes, identity=part.head.identity())
    if kind_of(plan) in BILLS and (count := listed_invoices(part.head)):
        note = Note(code="list_of_invoices", params={"count": str(count)})
        return Reading(method="fields", skipped=note, notes=[note, *notes])
    return None


def _may_be_asked(part: DocumentPart, plan: Plan) -> bool:
    """A sheet of priced lines with a total and no title may well be the order whose lines are asked for.

    So may a journal be the list of receipts, if it has just the requested columns.
    """
    asked = kinds_asked(plan)
    if not asked or kind_of(plan) != "line" or part.head.kind:
        return False
    if not any(kind in NAMED_BY_TITLE for kind in asked):
        return lists_bookings(part.document) and heads_all_columns(part.document, plan)
    return bool(part.document.tables and grand_total(find_amounts(part.head.source)))


def read_in_parts(doc: ParsedDocument, plan: Plan, read: Read) -> Reading:
    return read_parts(parts_to_read(doc, plan), plan, read)


def read_parts(parts: list[DocumentPart], plan: Plan, read: Read) -> Reading:
    readings = {part: passed_over(part, plan) or read(part.document, _for(part, plan)) for part in parts}
    return joined(readings, plan)


def _for(part: DocumentPart, plan: Plan) -> Plan:
    """In a table of "invoices and orders", an order is read as one."""
    if plan.unit == "document" and plan.kinds and part.head.kind in plan.kinds[1:]:
        return plan.model_copy(update={"record": phrases("names", str(part.head.kind), plan.language)[0]})
    return plan


def joined(readings: Mapping[DocumentPart, Reading], plan: Plan) -> Reading:
    """One reading for the file, with places in its whole text. It uses the given ones up."""
    for part, reading in readings.items():
        keep_to_choices(reading, plan)
        reading.notes += date_order_notes(part.head.source, plan, reading)
        if names_entries(plan.record):
            doubt_unbooked(reading, part.document)
        if reading.records and set(kinds_asked(plan)) & set(BILLS) and part.head.is_pro_forma:
            _doubt(reading, "pro_forma")
        if reading.records and is_of_contracts(plan):
            add_agreement(reading, part.head.source)
        if reading.records and _may_be_asked(part, plan):
            _doubt(reading, "kind_unconfirmed")
        if part.offset or part.number:
            _place(reading, part)
    taken = {part: reading for part, reading in readings.items() if not reading.skipped}
    if not taken:
        return next(iter(readings.values()))
    whole = next((reading for reading in taken.values() if reading.records), next(iter(taken.values())))
    # A page that nobody could read may be a document of its own, whatever stands before it.
    unread = [
        note for one in readings.values() if one.skipped for note in one.notes if note.code == "unread_pages"
    ]
    # The XML of one invoice proves no other.
    inexact = [reading for reading in taken.values() if reading.method != "xml"]
    return whole.model_copy(
        update={
            "method": inexact[0].method if inexact and whole.method == "xml" else whole.method,
            "proved": all(reading.proved or reading.method == "xml" for reading in taken.values()),
            "proofs": [proof for reading in taken.values() for proof in reading.proofs],
            "records": [record for reading in taken.values() for record in reading.records],
            "dropped": sum(reading.dropped for reading in taken.values()),
            "partial": any(reading.partial for reading in taken.values()),
            "notes": [note for reading in taken.values() for note in reading.notes] + unread,
            "parts": {part.number: reading.identity for part, reading in readings.items() if part.number},
        }
    )


def _doubt(reading: Reading, code: str) -> None:
    reading.notes.append(Note(code=code))
    for record in reading.records:
        record.match = "uncertain"


def _place(reading: Reading, part: DocumentPart) -> None:
    # Rows share the cells of the document's own values, which must move only once.
    cells = (cell for record in reading.records for cell in record.cells.values())
    places = {id(place): place for cell in cells for place in _places(cell)}
    if agreement := reading.identity.agreement:
        places |= {id(each.quote): each.quote for each in agreement.replacements}
    notes = {id(note): note for note in (*reading.notes, *reading.proofs)}
    moved: list[Cell | Quote | Note] = [*places.values(), *notes.values()]
    for place in moved:
        place.start = None if place.start is None else place.start + part.offset
        place.end = None if place.end is None else place.end + part.offset
    for record in reading.records:
        record.start, record.part = record.start + part.offset, part.number
    for note in notes.values():
        note.part = part.number


def _places(cell: Cell) -> Iterator[Cell | Quote]:
    yield cell
    yield from cell.quotes
    for other in cell.conflicts:
        yield from _places(other)
