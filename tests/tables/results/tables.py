"""Small tables for the tests, without a database."""

import itertools

from extraction.plan import Column
from extraction.records import Cell, Identity, Record
from tables.results.locales import formats_of
from tables.results.table import DocumentOutcome, ResultTable

GERMAN, ENGLISH = formats_of("de"), formats_of("en")
ITEM, AMOUNT = Column(name="Item"), Column(name="Amount", type="number")
_ids = itertools.count(1)


def printed(value, **more):
    return Cell(
        **{"value": value, "text": str(value), "basis": "printed", "verified": True, "page": 1, **more}
    )


def money(value, currency="EUR", **more):
    return printed(value, currency=currency, additive=True, **more)


def line(item, amount, currency="EUR", match="yes", **cells):
    return Record(cells={"Item": printed(item), "Amount": money(amount, currency), **cells}, match=match)


def document(path, *records, content=None, partial=False, **identity):
    number = next(_ids)
    return DocumentOutcome(
        path,
        "rows" if records else "no_rows",
        list(records),
        partial=partial,
        identity=Identity(**identity),
        document_id=number,
        content_id=content or -number,
    )


def table_of(*documents, columns=(ITEM, AMOUNT), **more):
    return ResultTable(list(columns), list(documents), **more)
