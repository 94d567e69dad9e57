"""Whether a value that stands in the source also stands under the right header or label."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from extraction.document.amounts import classify, find_amounts, grand_total, net_total, tax_sums, tolerance
from extraction.document.cells import Source, decimal_of
from extraction.llm.questions import LINE_AMOUNT, Question, Questions
from extraction.llm.results import FoundRow
from extraction.llm.view import View
from extraction.plan import Column
from extraction.records import Cell, Note
from extraction.roles import (
    DATES,
    LINE_AMOUNTS,
    NUMBERS,
    TOTALS,
    Basis,
    Meaning,
    contradicts,
    meaning_of,
    role_of,
)
from extraction.rules.column_values import DocumentValues
from extraction.rules.items import LineItems
from extraction.rules.record_values import record_cell
from parsing.values.currencies import CURRENCY
from parsing.values.text_search import words_of

SUMS = LINE_AMOUNTS | TOTALS
# Words such as "price", "VAT" and "date" are printed for any of several things.
_CONFUSED = (
    {"unit_price", "tax_base", *SUMS},
    {"vat", "vat_rate"},
    {"vat", "vat_amount"},
    {"number", "position", "article_number"},
    *({"date", role} for role in DATES),
)

# Back from a value to the previous one, or to a gap. A rate may be part of a label: "incl. 19% VAT".
_LABEL = re.compile(r"(?:(?!  )[^\d|\n\t]|\d+(?:[.,]\d+)? ?%)+\Z")
_BEFORE_VALUE = re.compile(rf"(?:[\s:|=*(#]|{CURRENCY}|\({CURRENCY}\))+\Z")
_PROSE = re.compile(r"[,;“”\"]|\b(?:of|the|is|on|and|by|der|die|den|am|ist|und)\Z", re.IGNORECASE)


def label_of(view: View, start: int) -> str | None:
    """The label printed before a value, or else the header above it."""
    text = view.doc.text
    line_start = max(text.rfind("\n", 0, start) + 1, start - 100)
    before = _BEFORE_VALUE.sub("", text[line_start:start])
    place = view.cell_at(start)
    header = None
    if place and place[1].kind == "data" and place[2] < len(place[0].header):
        header = place[0].header[place[2]] or None
    match = _LABEL.search(before)
    label = match[0].strip(" *#:") if match else ""
    if len(label.split()) > 5 or _PROSE.search(label) or not any(map(str.isalpha, label)):
        return header
    return label if not header or role_of(label) or not role_of(header) else header


def fitted(cell: Cell, question: Question) -> Cell:
    """The cell as its printed header allows it.

    An amount with tax is withheld from a column without, and the reverse: the cell is then empty but for
    that header. A value under any other foreign header stays, unverified.
    """
    if not cell.header or question.key == LINE_AMOUNT:
        return cell
    asked, printed = meaning_of(question.name), meaning_of(cell.header)
    if question.type != "text" and asked.basis and printed.basis and asked.basis != printed.basis:
        return Cell(header=cell.header)
    # A lone "Rate" is a price, but not where the column is the "Tax rate".
    if printed.role not in SUMS and set(words_of(cell.header)) < set(words_of(question.name)):
        return cell
    if _is_foreign(question, asked, printed) or (
        question.type != "text" and contradicts(question.name, cell.header)
    ):
        cell.verified = False
    return cell


def _is_foreign(question: Question, asked: Meaning, printed: Meaning) -> bool:
    if not (asked.role and printed.role and asked.exact and printed.exact) or asked.role == printed.role:
        return False
    # Names and descriptions stand under all sorts of headers, and hold quantities and dates themselves.
    if printed.role not in NUMBERS | DATES | {"position", "article_number"}:
        return {asked.role, printed.role} == {"seller", "buyer"}
    if question.type == "text" and asked.role != "description":
        return False
    return not any({asked.role, printed.role} <= group for group in _CONFUSED)


def check_totals_of_document(cells: dict[str, Cell], questions: Iterable[Question], source: Source) -> None:
    """Unverify a total that is not labelled as one, where the real one is printed too."""
    for question in questions:
        cell, meaning = cells[question.key], meaning_of(question.name)
        value = decimal_of(cell)
        if question.role in SUMS and meaning.exact and cell.basis == "printed" and value is not None:
            wants_net = meaning.basis == "net" or question.role == "net_total"
            cell.verified &= _may_be_total(value, cell.header or "", wants_net, source)


def _may_be_total(value: Decimal, label: str, wants_net: bool, source: Source) -> bool:
    kind, basis, _ = classify(label)
    # Most totals say what they are, which saves weighing all other amounts of the document.
    if kind in ("total", "grand", "rounded", "due") and (basis == "net") == wants_net:
        return True
    amounts = find_amounts(source)
    gross = grand_total(amounts)
    right = net_total(amounts) if wants_net else gross
    if right and (value == right.value or (value == -right.value and kind != "paid")):
        return True
    if kind in ("change", "vat", "included"):
        return False
    if not wants_net:
        return right is None
    is_gross = gross and abs(value) == abs(gross.value) and (right or any(tax_sums(amounts)))
    return basis == "net" or not (is_gross or (right and kind not in ("subtotal", "total")))


def on_asked_basis(
    rows: Sequence[FoundRow], questions: Questions, values: DocumentValues
) -> tuple[list[FoundRow], list[Note]]:
    """The rows with each amount net or gross as its column asks, or else withheld."""
    if not questions.itemised or not any(meaning_of(question.name).basis for question in questions.of_rows):
        return list(rows), []
    changed = [row.model_copy(update={"cells": dict(row.cells)}) for row in rows]
    _withhold_other_basis(changed, questions.of_rows, values.items)
    return changed, _convert_withheld(changed, questions.of_rows, values)


def _withhold_other_basis(rows: list[FoundRow], questions: Iterable[Question], items: LineItems) -> None:
    """Where headers say neither net nor gross, the sum that the lines reach tells."""
    amounts = [decimal_of(row.cells.get(LINE_AMOUNT)) for row in rows]
    basis = _basis_of([amount for amount in amounts if amount is not None], items)
    for question in questions:
        if basis is None or meaning_of(question.name).basis in (None, basis):
            continue
        for row, amount in zip(rows, amounts, strict=True):
            cell = row.cells.get(question.key, Cell())
            unmarked = cell.basis == "printed" and not meaning_of(cell.header or "").basis
            if (
                unmarked
                and not row.by_rules
                and amount
                and (decimal_of(cell) == amount or question.role == "unit_price")
            ):
                row.cells[question.key] = Cell(header=cell.header or "")


def _convert_withheld(
    rows: list[FoundRow], questions: Iterable[Question], printed: DocumentValues
) -> list[Note]:
    """Work out a withheld amount from the printed one, where code also finds the line's tax rate."""
    lines = {cell.start: line for line in printed.items.lines for cell in line.roles.values()}
    notes = {}
    for question in questions:
        basis = meaning_of(question.name).basis
        for row in rows:
            cell, amount = row.cells.get(question.key, Cell()), row.cells.get(LINE_AMOUNT, Cell())
            if is_withheld(cell) and amount.verified and (line := lines.get(amount.start)):
                cell = record_cell(
                    printed, line, Column(name=question.name, type="number"), printed.items.basis
                )
            elif not row.by_rules:
                continue
            if basis and cell.basis == "derived":
                row.cells[question.key] = cell
                notes[question.key] = Note(code=f"{basis}_worked_out", params={"column": question.name})
    return list(notes.values())


def is_withheld(cell: Cell) -> bool:
    return cell.basis == "empty" and cell.header is not None


def _basis_of(amounts: list[Decimal], items: LineItems) -> Basis | None:
    total, net = grand_total(items.amounts), net_total(items.amounts)
    if not amounts or not total or not (net.value != total.value if net else any(tax_sums(items.amounts))):
        return None
    whole = abs(sum(amounts, Decimal(0)))
    if net and abs(whole - abs(net.value)) <= tolerance(amounts):
        return "net"
    if abs(whole - abs(total.value)) <= tolerance(amounts):
        return total.basis or "gross"
    stated = items.basis if items.lines and sum(items.values) == sum(amounts) else None
    return None if stated == "both" else stated
