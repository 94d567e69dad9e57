"""Reads one document's records without a model: lines, table rows, sections or the document's own fields."""

from decimal import Decimal

from extraction.checks.scans import misreading_notes, unread_notes
from extraction.checks.totals import compare
from extraction.conditions import COMPARISONS, Verdict, all_of, any_of, judge
from extraction.document.amounts import grand_total
from extraction.document.cells import Source, decimal_of
from extraction.document.column_values import DocumentValues, document_role
from extraction.document.conditions import judge_document, other_kind, unlike_an_invoice
from extraction.kinds import DOCUMENT_KINDS, kind_of
from extraction.plan import Column, ColumnType, Condition, Plan
from extraction.records import Note, Reading, Record
from extraction.roles import DATES, LINE_AMOUNTS, meaning_of, role_of
from extraction.rules.line_tables import Line, plain_line
from extraction.rules.line_values import likeness, line_cell
from extraction.rules.section_rows import read_sections
from parsing.document import ParsedDocument
from parsing.values.numbers import as_text
from parsing.values.text_search import holds_term


def read_document(doc: ParsedDocument, plan: Plan) -> Reading:
    return _read(DocumentValues(Source(doc)), plan, kind_of(plan))


def read_invoice_xml(doc: ParsedDocument, plan: Plan) -> Reading | None:
    """The exact reading of an e-invoice; None where its XML cannot give the plan's rows and columns."""
    if not doc.invoice_xml:
        return None
    values, kind = DocumentValues(Source(doc)), kind_of(plan)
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


def _read(values: DocumentValues, plan: Plan, kind: str) -> Reading:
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
    elif kind in DOCUMENT_KINDS:
        reading = _read_fields(values, plan)
    else:
        reading = _read_rows(values, plan, kind)
    if verdict == "unknown" and reason and reading.records:
        reading.notes.append(reason)
        for record in reading.records:
            record.match = "uncertain"
    if reading.records and kind != "section":
        reading.notes += _missing_columns(plan, reading.records)
    if verdict != "no":
        reading.notes += _xml_notes(values)
    reading.notes += misreading_notes(doc, reading.records)
    reading.notes += unread_notes(doc)
    reading.identity = values.head.identity()
    return reading


def _read_fields(values: DocumentValues, plan: Plan) -> Reading:
    reading = Reading(method="xml" if values.head.invoice else "fields")
    verdict, reason = judge_document(values, plan.row_conditions)
    cells = {column.name: values.cell(column) for column in plan.columns}
    if verdict == "no":
        reading.dropped = 1
    else:
        reading.records = [Record(cells=cells, match="yes" if verdict == "yes" else "uncertain")]
        reading.notes += (
            [reason] if reason and not any(c.operator == "about" for c in plan.row_conditions) else []
        )
    return reading


def _read_rows(values: DocumentValues, plan: Plan, kind: str) -> Reading:
    reading = Reading(method="table")
    lines = _matching_rows(values.source, plan) if kind == "row" else []
    if not lines and (kind == "line" or _asks_for_lines(plan)):
        lines = _line_items(values, reading)
        if not lines and (lines := _matching_rows(values.source, plan, strict=True)):
            reading.notes.clear()
    elif not lines:
        fields = _read_fields(values, plan)
        found = [cell for record in fields.records for cell in record.cells.values() if cell.basis != "empty"]
        return fields if len(found) * 2 > len(plan.columns) else reading
    for line in lines:
        verdict = all_of(
            any_of(_judge_line(values, line, one) for one in condition.alternatives())
            for condition in plan.row_conditions
        )
        if verdict == "no":
            reading.dropped += 1
            continue
        cells = {column.name: line_cell(values, line, column) for column in plan.columns}
        reading.records.append(
            Record(cells=cells, match="yes" if verdict == "yes" else "uncertain", start=line.start)
        )
    reading.notes += _basis_notes(plan, reading.records)
    return reading


def _asks_for_lines(plan: Plan) -> bool:
    meanings = [meaning_of(column.name) for column in plan.columns]
    of_lines = any(meaning.role in LINE_AMOUNTS | {"quantity", "unit_price"} for meaning in meanings)
    return of_lines and 2 * sum(bool(role) and exact for role, _, exact in meanings) >= len(meanings)


def _line_items(values: DocumentValues, reading: Reading) -> list[Line]:
    invoice, items = values.head.invoice, values.items
    if invoice and invoice.invoice.lines:
        reading.method = "xml"
        lines = invoice.lines(items.lines if invoice.has_pages else [])
        stated = invoice.invoice.fields.get("line_total")
        whole = sum((line.amount or Decimal(0) for line in lines), Decimal(0))
        if stated and abs(whole - Decimal(stated.value)) > Decimal("0.01") * len(lines):
            params = {"sum": as_text(whole), "printed": stated.value, "label": f"XML: {stated.element}"}
            reading.notes.append(Note(code="totals_differ", params=params))
        return lines
    if (items.values or not items.lines) and (note := compare(items.values, items)):
        reading.notes.append(note)
    return items.lines


def _matching_rows(source: Source, plan: Plan, *, strict: bool = False) -> list[Line]:
    """The rows of each table whose headers fit at least half of the asked columns, or all if `strict`."""
    names = [column.name for column in plan.columns if not column.per_document] or [
        c.name for c in plan.columns
    ]
    lines: list[Line] = []
    for table in source.doc.tables:
        fitting = sum(any(likeness(name, header) for header in table.header) for name in names)
        if fitting and fitting >= (max(2, len(names)) if strict else max(min(2, len(names)), len(names) / 2)):
            lines += [plain_line(table, row) for row in table.data_rows]
    return lines


def _judge_line(values: DocumentValues, line: Line, condition: Condition) -> Verdict:
    if condition.operator in COMPARISONS or condition.subject:
        compared: ColumnType = "date" if role_of(condition.subject) in DATES else "number"
        kind = compared if condition.operator in COMPARISONS else "text"
        cell = line_cell(values, line, Column(name=condition.subject, type=kind))
        return judge(condition, cell.value, currency=cell.currency)
    words = f"{values.source.text[line.start : line.end]} {line.words}"
    if condition.operator == "about":
        words += f" | {line.group}"
    if not line.cells and condition.operator == "about":
        # In "der Abteilung IT", the words are a header and its value.
        words += "".join(
            f" | {header} {values.source.text[slice(*span)]}"
            for header, span in line.columns
            if not any(holds_term(header, term) for term in condition.values)
        )
    return judge(condition, words)


def _missing_columns(plan: Plan, records: list[Record]) -> list[Note]:
    names = [
        column.name
        for column in plan.columns
        if all(record.cells[column.name].basis == "empty" for record in records)
    ]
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
