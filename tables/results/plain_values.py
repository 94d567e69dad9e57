"""A row's values as the SQL engine reads them, stored so that a query needs no `Row` objects."""

import json
from decimal import Decimal
from typing import Any

from extraction.plan import Column
from knowledge.datasets.cells import canonical
from knowledge.sql_tables import Type
from tables.results.table import Row, typed

# JSON escapes both. One stands between the row's own values, the other before those of its document.
BETWEEN, BEFORE_ORIGIN = "\x1f", "\x1e"
# For words in a column of numbers, dates or truths.
UNFIT = '"?"'
as_item = json.JSONEncoder(ensure_ascii=False).encode


def page_of(row: Row, columns: list[Column]) -> Decimal | None:
    """The page of the row itself, not that of the document's date or number."""
    cells = (row.cell(column) for column in sorted(columns, key=lambda column: column.per_document))
    pages = (page for cell in cells for page in (cell.page, *(quote.page for quote in cell.quotes)))
    return next((Decimal(page) for page in pages if page), None)


def item_of(value: Any, type: Type, unfit: str = UNFIT) -> str:
    try:
        return "null" if value is None else as_item(canonical(value, type))
    except ValueError:
        return unfit


def plain_values(row: Row, columns: list[Column]) -> str:
    """JSON items: the row's own, then its page and its document's seller, number and date."""
    own = BETWEEN.join([item_of(typed(row.cell(column), column), column.type) for column in columns])
    identity = row.identity
    texts = [item_of(each, "text") for each in (page_of(row, columns), identity.seller, identity.number)]
    return f"{own}{BEFORE_ORIGIN}{','.join(texts)},{item_of(identity.date, 'date', 'null')}"
