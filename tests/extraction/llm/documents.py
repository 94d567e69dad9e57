"""Invented documents, plans and replies for the model reader's tests."""

from decimal import Decimal

from extraction.llm.questions import LINE_AMOUNT
from extraction.plan import Column, Plan
from parsing.builder import Builder
from tests.support.reading_model import ScriptedReader

HEADER = ("Description", "Qty", "Unit price", "Amount")
COLUMNS = {"name": "Description", "quantity": "Qty", "amount": "Amount"}
TABLE_LINE = r"\| (?P<name>[^|\n]+) \| (?P<quantity>\d+) \| [\d.]+ \| (?P<amount>[\d.]+) \|"
THREE = [("Laptop", 2, "500.00"), ("Training", 1, "300.00"), ("Mouse", 3, "20.00")]


def text_document(*pages, unread=False):
    builder = Builder("text/plain")
    for page in pages:
        builder.new_page()
        builder.paragraph(page)
    if unread:
        builder.new_page(unread=True)
    return builder.finish()


def invoice(
    items=THREE, *, header=HEADER, sure=True, per_page=1000, total=None, seller="Acme Ltd", after=None
):
    builder = Builder("application/pdf")
    builder.paragraph(f"{seller}\nInvoice no. R-17\nInvoice date: 3 March 2025")
    rows = [("data", [name, str(count), price, str(count * Decimal(price))]) for name, count, price in items]
    table = None
    for first in range(0, len(rows), per_page):
        if first:
            builder.paragraph("Page ends here")
            builder.new_page()
        table = builder.table(
            [("header", header), *rows[first : first + per_page]], sure=sure, continues=table
        )
    whole = total or sum(count * Decimal(price) for _, count, price in items)
    builder.paragraph(after or f"Total: {whole} EUR")
    return builder.finish()


def lines_plan(*more, columns=("Name", "Quantity", "Amount"), record="invoice line", **conditions):
    typed = [Column(name=name, type="text" if name == "Name" else "number") for name in columns]
    return Plan(unit="record", record=record, columns=[*typed, *more], **conditions)


def document_plan(conditions=None, **columns):
    typed = [Column(name=name.replace("_", " "), type=kind) for name, kind in columns.items()]
    return Plan(unit="document", record="document", columns=typed, **(conditions or {}))


def table_reader(**rules):
    return ScriptedReader(**{"columns": COLUMNS, "rows": TABLE_LINE, **rules})


def row(first, name, quantity, amount, *, last=None, match="yes", derived=()):
    cells = {"name": name, "quantity": quantity, "amount": amount, LINE_AMOUNT: amount}
    return {
        "first_line": first,
        "last_line": last or first,
        "cells": cells,
        "derived": list(derived),
        "match": match,
    }


def rows(*found, **headers):
    return {
        "rows": list(found),
        "headers": [{"column": key, "printed": text} for key, text in headers.items()],
    }


def values(reading, column):
    return [record.cells[column].value for record in reading.records]


def codes(reading):
    return [note.code for note in reading.notes]
