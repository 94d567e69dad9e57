"""A row's values as the SQL engine reads them, stored so that a query needs no `Row` objects."""

import json
from decimal import Decimal
from functools import lru_cache
from typing import Any

from extraction.plan import Column
from knowledge.datasets.cells import canonical
from knowledge.sql_tables import Type
from tables.results.table import Row

# JSON escapes both. One stands between the row's own values, the other before those of its document.
BETWEEN, BEFORE_ORIGIN = "\x1f", "\x1e"
# For words in a column of numbers, dates or truths.
UNFIT = '"?"'
as_item = json.JSONEncoder(ensure_ascii=False).encode


def page_of(row: Row, columns: list[Column]) -> Decimal | None:
    """The page of the row itself, not that of the document's date or number."""
    of_document = None
    for column in columns:
        cell = row.cell(column)
        if page := cell.page or next((quote.page for quote in cell.quotes if quote.page), None):
            if not column.per_document:
                return Decimal(page)
            of_document = of_document or Decimal(page)
    return of_document


def item_of(value: Any, type: Type, unfit: str = UNFIT) -> str:
    try:
        return "null" if value is None else as_item(canonical(value, type))
    except ValueError:
        return unfit


def plain_values(row: Row, columns: list[Column], items: list[str]) -> str:
    """JSON items: the row's own `items`, then its page and its document's seller, number and date."""
    identity = row.identity
    origin = _origin(page_of(row, columns), identity.seller, identity.number, identity.date)
    return BETWEEN.join(items) + BEFORE_ORIGIN + origin


@lru_cache(maxsize=64)
def _origin(page: Decimal | None, seller: str | None, number: str | None, day: str | None) -> str:
    return ",".join(
        [*(item_of(each, "text") for each in (page, seller, number)), item_of(day, "date", "null")]
    )
