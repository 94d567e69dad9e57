"""Reads one document's records without a model: lines, table rows, sections or the document's own fields."""

from collections.abc import Iterator
from decimal import Decimal

from extraction.checks.checker import check_records
from extraction.checks.printed import Printed
from extraction.checks.report import add_reports
from extraction.checks.scans import misreading_notes, unread_notes
from extraction.conditions import COMPARISONS, Verdict, all_of, any_of, judge
from extraction.document.amounts import grand_total
from extraction.document.cells import decimal_of, source_of
from extraction.document.e_invoice import LocatedInvoice
from extraction.document.rows import FoundRecord, amount_of
from extraction.document.units import table_row_at
from extraction.kinds import DOCUMENT_KINDS, kind_of, names_entries
from extraction.plan import Column, Condition, Plan
from extraction.recipes.choices import chosen_cells
from extraction.records import Cell, Note, Reading, Record
from extraction.roles import DATES, meaning_of, role_of
from extraction.rules.column_sources import field_name
from extraction.rules.column_values import DocumentValues, document_role
from extraction.rules.document_conditions import judge_document, other_kind, unlike_an_invoice
from extraction.rules.items import LineItems
from extraction.rules.layouts import GROUP
from extraction.rules.meanings import GetEmbedder
from extraction.rules.outdated import outdated_notes
from extraction.rules.record_search import RecordSearch
from extraction.rules.record_values import record_cell
from extraction.rules.section_rows import read_sections
from extraction.vocabulary import keys_of, lexicon
from parsing.document import ParsedDocument
from parsing.values.numbers import as_text
from parsing.values.text_search import holds_term

_OPENING = 5000
_OF_AN_ACCOUNT = ("statement", "card", "booking", "balance", "value_date")


def read_document(doc: ParsedDocument, plan: Plan, embedder: GetEmbedder | None = None) -> Reading:
    """`embedder` is called only if a list's headers do not name all of the columns."""
    names: dict[str, str] = {}
    for column in (column for column in plan.columns if column.read_as):
        taken, names[column.name] = {*(each.name for each in plan.columns), *names.values()}, column.read_as
        # Another column may have got that name since. A space after it changes no meaning.
        while names[column.name] in taken:
            names[column.name] += " "
    reading = _read(
        DocumentValues(source_of(doc)), plan.renamed(names) if names else plan, kind_of(plan), embedder
    )
    if names:
        reading.rename_columns({first: name for name, first in names.items()})
    return reading


def read_invoice_xml(doc: ParsedDocument, plan: Plan) -> Reading | None:
    """The exact reading of an e-invoice; None where its XML cannot give the plan's rows and columns."""
    if not doc.invoice_xml:
        return None
    values, kind = DocumentValues(source_of(doc)), kind_of(plan)
    invoice = values.head.invoice
    if kind == "row" and {role_of(column.name) for column in plan.columns} & {"quantity", "unit_price"}:
        kind = "line"
    if (
        not invoice
        or kind in ("section", "row", "contract")
        or (kind == "line" and not invoice.invoice.lines)
    ):
        return None
    if not all(meaning_of(column.name).role and meaning_of(column.name).exact for column in plan.columns):
        return None
    return _read(values, plan, kind)


def _read(values: DocumentValues, plan: Plan, kind: str, embedder: GetEmbedder | None = None) -> Reading:
    doc = values.source.doc
    verdict, reason = judge_document(values, plan.document_conditions)
    if verdict != "no" and (other := other_kind(values, kind)):
        verdict, reason = "no", other
    if verdict == "yes" and (doubt := unlike_an_invoice(values, kind)):
        verdict, reason = "unknown", doubt
    if verdict == "no":
        reading = Reading(method="fields", skipped=reason)
    elif kind == "section":
        reading = read_sections(values, plan)
        # "By section" also asks for the rows of a list, if that has the columns which sections lack.
        if reading.records and _lacks_most_columns(plan, reading.records):
            listed = _read_rows(values, plan, "row", embedder)
            if listed.method == "table" and listed.records and not _empty_columns(plan, listed.records):
                reading, kind = listed, "row"
    elif kind in DOCUMENT_KINDS:
        reading = _read_fields(values, plan)
    else:
        reading = _read_rows(values, plan, kind, embedder)
        if _are_no_bookings(values, plan, reading.records):
            reading = Reading(method="fields", skipped=Note(code="no_bookings"))
    if verdict == "unknown" and reason and reading.records:
        reading.notes.append(reason)
        for record in reading.records:
            record.match = "uncertain"
    if reading.records and kind != "section":
        reading.notes += _missing_columns(plan, reading.records)
    if reading.records and kind in ("row", "section") and _lacks_most_columns(plan, reading.records):
        reading.notes.append(Note(code="few_columns"))
    if verdict != "no":
        reading.notes += _xml_notes(values)
    if kind == "section":
        reading.notes += misreading_notes(doc, reading.records)
    reading.notes += unread_notes(doc)
    reading.identity = values.identity()
    return reading


def _read_fields(values: DocumentValues, plan: Plan) -> Reading:
    reading = Reading(method="xml" if values.head.invoice else "fields")
    verdict, reason = judge_document(values, plan.row_conditions)
    cells = {column.name: values.cell(column) for column in plan.columns}
    if verdict == "no":
        reading.dropped = 1
    else:
        if not values.head.invoice:
            whole = FoundRecord(start=0, end=len(values.source.text), cells=cells)
            add_reports(reading, [check_records(Printed(values.source), plan, [whole])])
        reading.records = [Record(cells=cells, match="yes" if verdict == "yes" else "uncertain")]
        reading.notes += (
            [reason] if reason and not any(c.operator == "about" for c in plan.row_conditions) else []
        )
    return reading


def _read_rows(values: DocumentValues, plan: Plan, kind: str, embedder: GetEmbedder | None) -> Reading:
    invoice = values.head.invoice
    tested = [_tested_column(one) for condition in plan.row_conditions for one in condition.alternatives()]
    columns = list({field_name(column): column for column in (*filter(None, tested), *plan.columns)}.values())
    printed = Printed(values.source)
    billed = values.head.kind in ("invoice", "credit_note")
    search = RecordSearch(printed, plan, columns, billed=billed, embedder=embedder)
    found = search.items() if invoice and kind == "line" else search.find(kind)
    reading = Reading(method="table")
    # A copy, since the lines of priced items are still needed.
    records, side = list(found.records) if found.items else found.records, None
    if found.items:
        values.items, side = found.items, found.items.basis
        if invoice and invoice.invoice.lines:
            reading.method, side = "xml", "net"
            records = _xml_lines(invoice, found.items, reading)
    may_be_whole = not (found.items and (kind == "line" or search.billed)) and not names_entries(plan.record)
    if not records and may_be_whole:
        fields = _read_fields(values, plan)
        filled = [
            cell for record in fields.records for cell in record.cells.values() if cell.basis != "empty"
        ]
        if len(filled) * 2 > len(plan.columns):
            return fields
    guesses = found.guesses(plan.columns)
    for column in columns if reading.method != "xml" else ():
        chosen = chosen_cells(printed, plan.choices, column, [record.start for record in records])
        for index, cell in chosen.items():
            records[index].cells[field_name(column)] = cell
        guesses = [name for name in guesses if name != column.name or len(chosen) < len(records)]
    rows = [
        FoundRecord(
            one.start, one.end, {c.name: record_cell(values, one, c, side) for c in plan.columns}, one.roles
        )
        for one in records
    ]
    if reading.method != "xml":
        printed.outdated = {row.start for section in found.outdated for row in section.rows}
        report = check_records(printed, plan, rows)
        add_reports(reading, [report])
        reading.notes += outdated_notes(report, found.outdated, printed)
    conditions = [condition for condition in plan.row_conditions if condition is not found.topic]
    for record, row in zip(_used_up(records), _used_up(rows), strict=True):
        cells = row.cells
        verdict = all_of(
            any_of(_judge_record(values, record, one, side) for one in condition.alternatives())
            for condition in conditions
        )
        if verdict == "no":
            reading.dropped += 1
            continue
        sure = verdict == "yes" and not any(cells[name].additive for name in guesses)
        reading.records.append(Record(cells=cells, match="yes" if sure else "uncertain", start=record.start))
    reading.notes += _basis_notes(plan, reading.records)
    if reading.records:
        reading.notes += [Note(code="column_guessed", params={"column": name}) for name in guesses]
    return reading


def _used_up(records: list[FoundRecord]) -> Iterator[FoundRecord]:
    """Empties the list on the way, so that a long one is not in memory twice."""
    records.reverse()
    while records:
        yield records.pop()


def _xml_lines(invoice: LocatedInvoice, items: LineItems, reading: Reading) -> list[FoundRecord]:
    lines = invoice.lines(items.lines if invoice.has_pages else [])
    stated = invoice.invoice.fields.get("line_total")
    whole = sum((amount_of(line) or Decimal(0) for line in lines), Decimal(0))
    if stated and abs(whole - Decimal(stated.value)) > Decimal("0.01") * len(lines):
        params = {"sum": as_text(whole), "printed": stated.value, "label": f"XML: {stated.element}"}
        reading.notes.append(Note(code="totals_differ", params=params))
    return lines


def _tested_column(condition: Condition) -> Column | None:
    if condition.operator in COMPARISONS:
        return Column(
            name=condition.subject, type="date" if role_of(condition.subject) in DATES else "number"
        )
    return Column(name=condition.subject) if condition.subject else None


def _judge_record(
    values: DocumentValues, record: FoundRecord, condition: Condition, side: str | None
) -> Verdict:
    if column := _tested_column(condition):
        cell = record_cell(values, record, column, side)
        return judge(condition, cell.value, currency=cell.currency)
    source = values.source
    # An e-invoice's XML may hold words that its page does not.
    words = [
        source.text[record.start : record.end],
        *(str(cell.value) for cell in record.roles.values() if values.head.invoice),
    ]
    if condition.operator == "about":
        words.append(record.cells.get(GROUP, Cell()).text or "")
        if place := table_row_at(source.doc, record.start):
            # In "der Abteilung IT", the words are a header and its value.
            words += [
                f"{header} {cell.text}"
                for header, cell in zip(place[0].header, place[1].cells, strict=False)
                if not any(holds_term(header, term) for term in condition.values)
            ]
    return judge(condition, " | ".join(words))


def _empty_columns(plan: Plan, records: list[Record]) -> list[str]:
    return [
        column.name
        for column in plan.columns
        if all(record.cells[column.name].basis == "empty" for record in records)
    ]


def _lacks_most_columns(plan: Plan, records: list[Record]) -> bool:
    chosen = {choice.column for choice in plan.choices}
    return len(set(_empty_columns(plan, records)) - chosen) * 2 > len(plan.columns)


def _are_no_bookings(values: DocumentValues, plan: Plan, records: list[Record]) -> bool:
    """Whether bookings are asked for, and these rows have only amounts, as a menu has."""
    dates = {column.name for column in plan.columns if column.type == "date"}
    if not (records and dates and names_entries(plan.record) and _lacks_most_columns(plan, records)):
        return False
    words = lexicon("statements").found(keys_of(values.source.text[:_OPENING]))
    return dates <= set(_empty_columns(plan, records)) and words.isdisjoint(_OF_AN_ACCOUNT)


def _missing_columns(plan: Plan, records: list[Record]) -> list[Note]:
    names = _empty_columns(plan, records)
    return [Note(code="column_not_found", params={"columns": ", ".join(names)})] if names else []


def _basis_notes(plan: Plan, records: list[Record]) -> list[Note]:
    return [
        Note(code=f"{basis}_worked_out", params={"column": column.name})
        for column in plan.columns
        if (basis := meaning_of(column.name).basis)
        and document_role(column.name)
        and any(record.cells[column.name].basis == "derived" for record in records)
        and not column.per_document
    ]


def _xml_notes(values: DocumentValues) -> list[Note]:
    invoice = values.head.invoice
    if not invoice:
        return [Note(code="xml_unreadable")] if values.source.doc.invoice_xml else []
    stated = decimal_of(invoice.field("total"))
    amounts = values.items.amounts if invoice.has_pages else []
    printed = grand_total(amounts)
    # The page may print the XML's total beside another one, such as the rest after a prepayment.
    if stated is None or not printed or any(abs(amount.value) == abs(stated) for amount in amounts):
        return []
    return [
        Note(code="xml_total_differs", params={"xml": as_text(stated), "printed": as_text(printed.value)})
    ]
